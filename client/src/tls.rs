//! Whom a client trusts: the system's authorities, or those in the file that `SSL_CERT_FILE` names.

use rustls::{ClientConfig, RootCertStore};
use std::sync::{Arc, LazyLock};

/// Read once, however many bots connect.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
pub(crate) static CONFIG: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let config =
        ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has the default versions");
    Arc::new(config.with_root_certificates(roots).with_no_client_auth())
});
