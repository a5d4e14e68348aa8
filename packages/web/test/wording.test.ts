import { expect, test } from "vitest";
import { publishOffer, requestText } from "../src/shared/wording.ts";

const run = { computer: { name: "annpc", owner: "ann" }, pull_request_url: null };

test.each([
  [{ type: "publish" }, "bob asked to publish it. It waits for annpc."],
  [{ type: "publish", error: "The push failed." }, "bob asked to publish it. The push failed."],
  [
    { type: "include", paths: ["a.txt"], needs_trust: true },
    "bob asked to include a.txt. It is up to annpc, which does that only for members whom ann trusts.",
  ],
])("a request says who asked for what: %j", (request, text) => {
  expect(requestText({ request: { asked_by: "bob", ...request }, run })).toBe(text);
});

test.each([
  [{ opens_pull_request: true }, null, "Open pull request"],
  [{ opens_pull_request: false }, null, "Push the branch"],
  [{ opens_pull_request: null }, null, "Publish"],
  [{ opens_pull_request: true, published: true }, null, "Open pull request"],
  [{ opens_pull_request: true, published: true }, "a pull request", null],
  [{ opens_pull_request: false, published: true }, null, null],
  [{ local: true }, null, null],
])("publishing is offered as what it would do: %j with %s", (publication, url, offer) => {
  expect(publishOffer({ publication, run: { ...run, pull_request_url: url } })).toBe(offer);
});
