import { generateKeyPairSync } from "node:crypto";

/** The relay takes only real services' addresses. Nothing is sent to this one, since tests bring their own sender. */
export const ENDPOINT = "https://fcm.googleapis.com/fcm/send/";

export function subscriptionOf(label) {
  const { d } = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
  return { endpoint: ENDPOINT + label, key: Buffer.from(d, "base64url").toString("hex"), contact: "https://localhost" };
}

/** Stands in for the push services. Give a relay its `send`. `woken` lists the labels of the endpoints posted to. */
export function pushService() {
  const service = {
    requests: [],
    answer: async () => 201,
    send(...request) {
      service.requests.push(request);
      return service.answer();
    },
    woken: () => service.requests.map(([endpoint]) => endpoint.slice(ENDPOINT.length)),
  };
  return service;
}
