use clumsy::{Clumsy, Counter};
use everzone::{App, pages};

fn main() -> std::process::ExitCode {
    match std::env::var("CLUMSY_VERSION").as_deref() {
        Ok("2") => App::<Clumsy<2>>::new().run(),
        _ => App::<Clumsy<1>>::new().pages(pages!("web")).bots(Counter::new).run(),
    }
}
