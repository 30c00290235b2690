//! Routes that make, list and revoke operators' tokens.

use super::{Admin, Answer, Operator, Problem, Route, Viewer, delete, get, post, text::Time};
use crate::{actor::Inlet, cluster::Cluster};
use actix_web::web::{Data, Json, Path, ReqData};
use everzone_protocol::{
    access::{self, KEEPER, Petition, Role, Ruling},
    request::{OPERATOR, Reply, Request},
};
use everzone_world::{Account, Name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) fn routes() -> Vec<Route> {
    let me = async |operator: ReqData<Operator>| Json(*operator);
    vec![
        get(Viewer, "/api/me", me, "Say whose token this is"),
        get(Admin, "/api/tokens", list, "List the tokens")
            .fails(503, "The gateway has yet to hear from zone 0"),
        post(Admin, "/api/tokens", grant, "Make a token")
            .about("Its text is in this answer, and is kept nowhere."),
        delete(Admin, "/api/tokens/{name}", revoke, "Revoke a token"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Token {
    name: Name,
    role: Role,
    made_by: Name,
    made: Time,
}

impl Token {
    fn of(name: Name, access::Token { role, made_by, made_ms, .. }: access::Token) -> Self {
        Self { name, role, made_by, made: Time::at(made_ms) }
    }
}

#[derive(Serialize, JsonSchema)]
struct Tokens {
    tokens: Vec<Token>,
}

async fn list(inlet: Data<Inlet>) -> Answer<Tokens> {
    let tokens =
        inlet.access(|it| it.tokens.iter().map(|(&name, &it)| Token::of(name, it)).collect());
    Ok(Json(Tokens { tokens: tokens.await? }))
}

/// As with players, so that one operator cannot pass for another in a log.
fn read_name(text: &str) -> Result<Name, Problem> {
    let rule = "an operator's name is 1 to 32 bytes of letters, digits, - and _, and inner spaces";
    match text.parse().map(Account::name).map_err(|_| Problem::bad_request(rule))? {
        OPERATOR => Err(Problem::conflict(format!(
            "{OPERATOR} is the cluster's own token; change its file or variable instead"
        ))),
        name => Ok(name),
    }
}

async fn ask(cluster: &Cluster, name: Name, petition: Petition) -> Result<Token, Problem> {
    match cluster.ask(KEEPER, Request::Access(petition)).await? {
        Reply::Access(Ruling::Token(token)) => Ok(Token::of(name, token)),
        Reply::NotFound => Err(Problem::not_found(format!("{name} has no token"))),
        other => Err(Problem::unexpected(&other)),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Grant {
    /// What history and the audit log will call its holder. It is kept in lower case.
    #[schemars(example = &"grace", length(min = 1, max = 32))]
    name: String,
    role: Role,
}

#[derive(Serialize, JsonSchema)]
struct NewToken {
    #[serde(flatten)]
    about: Token,
    /// For `Authorization: Bearer TOKEN`.
    token: String,
}

async fn grant(
    cluster: Data<Cluster>,
    operator: ReqData<Operator>,
    body: Json<Grant>,
) -> Answer<NewToken> {
    let (name, mut random) = (read_name(&body.name)?, [0; 32]);
    getrandom::fill(&mut random).expect("the system has randomness");
    let token = hex::encode(random);
    let proof = blake3::hash(token.as_bytes()).into();
    let petition = Petition::Grant { name, role: body.role, proof, operator: operator.name };
    Ok(Json(NewToken { about: ask(&cluster, name, petition).await?, token }))
}

async fn revoke(cluster: Data<Cluster>, name: Path<String>) -> Answer<Token> {
    let name = read_name(&name)?;
    ask(&cluster, name, Petition::Revoke(name)).await.map(Json)
}
