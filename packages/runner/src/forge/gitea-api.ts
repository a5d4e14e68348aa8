import { fetchWith } from "@openmates/proxy";
import { fail, shorten } from "@openmates/sdk";
import type { Repository } from "../git/repository.ts";

const REQUEST_MS = 60_000;

export interface GiteaReply {
  status: number;
  text: string;
  headers: Headers;
}

/** A Gitea or Forgejo server's API, called with the login that git has for that server. */
export class GiteaApi {
  /** Where the server's pages are, with no slash at the end. */
  readonly root: string;
  readonly #repository: Repository;
  readonly #address: URL;
  #login: Promise<string | undefined> | undefined;

  /** @param address - A repository's HTTP address on it. */
  constructor(repository: Repository, address: URL) {
    this.#repository = repository;
    this.#address = address;
    this.root = address.origin + address.pathname.replace(/(\/[^/]+){2}\/*$/, "");
  }

  /** Which forge answers at the address. It throws if it cannot tell, so that an outage never passes for having none. */
  async identify(): Promise<"gitea" | "github" | "gitlab" | undefined> {
    let reply = await this.#send("GET", "version");
    if (reply.headers.has("x-github-request-id")) return "github";
    if (reply.headers.has("x-gitlab-meta")) return "gitlab";
    // A server that shows nothing to strangers.
    if (reply.status === 401 || reply.status === 403) reply = await this.#send("GET", "version", await this.#header());
    if (/^\{"version":"|"url":"[^"]*\/api\/swagger"|^\{"message":"Only signed in user/.test(reply.text)) return "gitea";
    if (reply.status >= 500 || reply.status === 429) this.refuse(reply);
  }

  async attempt(method: string, endpoint: string, body?: object): Promise<GiteaReply> {
    const login =
      (await this.#header()) ??
      fail("NOT_CONFIGURED", `Git's credential helper has no login for ${this.root}, which pull requests there need.`);
    return this.#send(method, endpoint, login, body);
  }

  async call(method: string, endpoint: string, body?: object): Promise<string> {
    const reply = await this.attempt(method, endpoint, body);
    return reply.status < 300 ? reply.text : this.refuse(reply);
  }

  /** A file that the server's pages offer to anyone. Undefined if it wants a browser's login for it. */
  async download(path: string): Promise<string | undefined> {
    const response = await fetchWith(this.#repository.env)(`${this.root}/${path}`, {
      redirect: "manual",
      signal: AbortSignal.timeout(REQUEST_MS),
    });
    const text = await response.text();
    return response.ok && response.headers.get("content-type")?.startsWith("text/plain") ? text : undefined;
  }

  refuse({ status, text }: GiteaReply): never {
    return fail("INVALID_STATE", `A request to ${this.root} failed (HTTP ${status}): ${shorten(text.trim(), 1000)}`);
  }

  #header(): Promise<string | undefined> {
    const options = { input: `url=${this.#address.href}\n\n`, env: { GCM_INTERACTIVE: "never", GIT_ASKPASS: "" } };
    this.#login ??= this.#repository.ask(["credential", "fill"], options).then((filled = "") => {
      const [name, password] = [/^username=(.*)$/m, /^password=(.*)$/m].map((line) => line.exec(filled)?.[1]);
      return password === undefined ? undefined : `Basic ${Buffer.from(`${name}:${password}`).toString("base64")}`;
    });
    return this.#login;
  }

  async #send(method: string, endpoint: string, authorization?: string, body?: object): Promise<GiteaReply> {
    try {
      const response = await fetchWith(this.#repository.env)(`${this.root}/api/v1/${endpoint}`, {
        method,
        headers: { "content-type": "application/json", ...(authorization && { authorization }) },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(REQUEST_MS),
      });
      return { status: response.status, text: await response.text(), headers: response.headers };
    } catch (error) {
      const { message } = ((error as Error).cause ?? error) as Error;
      return fail("INVALID_STATE", `${this.root} did not answer: ${message}.`);
    }
  }
}
