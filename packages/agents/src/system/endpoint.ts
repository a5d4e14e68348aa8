import { fail, LOOPBACK, retryWith } from "@openmates/sdk";

/** The address of a service that gets task text and a key. No error repeats it: it may hold a key. */
export function parseAddress(typed: string, example: string, insecure: boolean | undefined): URL {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    fail("USAGE", `The endpoint must be an http or https URL, such as ${example}.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    fail("USAGE", "The endpoint's URL cannot hold a login or a query.", retryWith("To give a key", { apiKey: null }));
  }
  if (url.protocol === "http:" && !LOOPBACK.test(url.hostname) && !insecure) {
    fail(
      "USAGE",
      "Plain HTTP would show your tasks and key to the network. Use https.",
      retryWith("To allow it", { insecure: true }),
    );
  }
  return url;
}

export function parseKey(typed: string): string | undefined {
  const key = typed.trim();
  if (!/^[!-~]{0,8192}$/.test(key)) fail("USAGE", "An API key is one word of ASCII. Give the key alone, as UTF-8.");
  return key || undefined;
}
