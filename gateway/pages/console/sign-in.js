// Takes the operator's token from a sign-in link, or asks for it.

import { Problem, get, token } from "./api.js";
import { field, form, submit } from "./controls.js";
import { h, show } from "./dom.js";

/** Returns whether the address held a token. It no longer does. */
export function takeLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given === null) return false;
  history.replaceState(null, "", location.pathname);
  token.set(given);
  return true;
}

/**
 * Resolves once the gateway has accepted a token.
 * @returns {Promise<import("./answers.js").World>}
 */
export function signIn() {
  return new Promise((done) => {
    const problem = h("p", { class: "notice bad", role: "alert" });
    const ask = () => {
      if (!problem.isConnected) document.body.replaceChildren(page);
      page.querySelector("input")?.focus();
    };
    /** @param {Record<string, string>} values */
    const tryToken = async ({ secret }) => {
      try {
        // No header could carry anything else.
        if (!/^[ -~]+$/.test(secret)) throw new Problem(401, "");
        token.set(secret);
        done(await get("/world"));
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        if (error.status === 401) token.forget();
        show(
          problem,
          error.status === 401
            ? "This server does not accept that token. It may be mistyped, or revoked."
            : error.message,
        );
        ask();
      }
    };
    const page = h(
      "main",
      { class: "sign-in" },
      h("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
      h("h1", {}, "Everzone console"),
      h(
        "p",
        {},
        "Where the server runs, ",
        h("code", {}, "everzone console"),
        " prints a link that signs you in. Or paste a token.",
      ),
      form(
        tryToken,
        field("Token", "secret", { type: "password", required: true }),
        submit("Sign in"),
      ),
      problem,
    );
    const secret = token.get();
    if (secret === null) ask();
    else tryToken({ secret });
  });
}
