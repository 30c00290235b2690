//! The gateway's certificate, which is read again when it is renewed.

use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::SystemTime,
};
use tokio_rustls::TlsAcceptor;

type Stamps = [Option<SystemTime>; 2];

#[derive(Debug)]
pub struct Certificate {
    /// The chain's and the key's.
    files: [PathBuf; 2],
    held: Mutex<(Stamps, Arc<CertifiedKey>)>,
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn stamps(files: &[PathBuf; 2]) -> Stamps {
    files.each_ref().map(|file| fs::metadata(file).and_then(|it| it.modified()).ok())
}

/// Without the byte-order mark that some editors add.
fn read(file: &Path) -> Result<String, String> {
    let text = fs::read_to_string(file);
    let text = text.map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn load([chain_file, key_file]: &[PathBuf; 2]) -> Result<Arc<CertifiedKey>, String> {
    let (chain_name, key_name) = (chain_file.display(), key_file.display());
    let chain =
        CertificateDer::pem_slice_iter(read(chain_file)?.as_bytes()).collect::<Result<_, _>>();
    let chain = chain.ok().filter(|chain: &Vec<_>| !chain.is_empty());
    let chain = chain.ok_or(format!("{chain_name} holds no certificate in PEM"))?;
    let key = PrivateKeyDer::from_pem_slice(read(key_file)?.as_bytes())
        .map_err(|_| format!("{key_name} holds no unencrypted private key in PEM"))?;
    CertifiedKey::from_der(chain, key, &provider())
        .map(Arc::new)
        .map_err(|error| format!("{key_name} is not a usable key for {chain_name}: {error}"))
}

impl Certificate {
    pub fn open(chain: PathBuf, key: PathBuf) -> Result<Self, String> {
        let files = [chain, key];
        Ok(Self { held: Mutex::new((stamps(&files), load(&files)?)), files })
    }

    pub(crate) fn acceptor(self) -> TlsAcceptor {
        let mut config = ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has the default versions")
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(self));
        config.alpn_protocols = vec![b"http/1.1".into()];
        Arc::new(config).into()
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        let (read_at, held) = &mut *self.held.lock().expect("nothing panics with the lock");
        let now = stamps(&self.files);
        if std::mem::replace(read_at, now) != now {
            match load(&self.files) {
                Ok(renewed) => *held = renewed,
                Err(cause) => tracing::warn!("keeping the old TLS certificate: {cause}"),
            }
        }
        Some(held.clone())
    }
}
