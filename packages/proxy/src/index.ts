import { fail, LOOPBACK } from "@openmates/protocol";
import type { Dispatcher } from "undici";
import { isExcepted } from "./exceptions.ts";

type Environment = Readonly<Record<string, string | undefined>>;

export const PROXY_VARIABLES = ["https_proxy", "http_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]);

const variable = (env: Environment, name: string): string => (env[name] || env[name.toUpperCase()] || "").trim();

/** The proxy that requests to this address go through. */
export function proxyFor(env: Environment, address: string | URL): URL | undefined {
  const { protocol, hostname } = new URL(address);
  // A local model or relay is out of a proxy's reach, and the proxy would see what is sent to it.
  if (protocol === "http:" && LOOPBACK.test(hostname)) return undefined;
  const name = protocol === "https:" && variable(env, "https_proxy") ? "https_proxy" : "http_proxy";
  const value = variable(env, name);
  if (!value || isExcepted(variable(env, "no_proxy"), new URL(address))) return undefined;
  const url = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(url) && /^https?:\/\//i.test(url)) return new URL(url);
  // The value may hold a password, so it is not repeated.
  return fail("NOT_CONFIGURED", `${name.toUpperCase()} must be an HTTP proxy's address, such as http://HOST:3128.`);
}

const dispatchers = new Map<string, Promise<Dispatcher>>();

/** What to add to the options of `fetch`, so that it heeds the proxy variables. With none set, nothing is loaded. */
export async function proxyOptions(env: Environment, address: string | URL): Promise<RequestInit> {
  const proxy = proxyFor(env, address)?.href;
  if (!proxy) return {};
  if (!dispatchers.has(proxy)) {
    dispatchers.set(
      proxy,
      import("undici").then(({ ProxyAgent }) => new ProxyAgent(proxy)),
    );
  }
  return { dispatcher: await dispatchers.get(proxy) } as RequestInit;
}

/** `fetch`, through the proxy that `env` names. */
export function fetchWith(env: Environment): (url: string | URL, options?: RequestInit) => Promise<Response> {
  return async (url, options) => fetch(url, { ...options, ...(await proxyOptions(env, url)) });
}
