// What a platform needs to give the SDK a store, keys and a way to relays. Only `host` and `browser` import this.

export { startSession } from "./client/start-session.ts";
export { finishSyncs } from "./project/brief-sync.ts";
export type { CatalogBackup, DamagedRelay, Finisher, Services } from "./project/services.ts";
export type { KeyStore, NextSeed } from "./store/key-store.ts";
export { Overlay, selectRange } from "./store/overlay.ts";
export { type KeyRange, type Store, type Transaction, type Value, withPrefix } from "./store/store.ts";
export type { Post } from "./transport/exchange.ts";
export { connectHttp, postWith } from "./transport/fetch.ts";
export { type HttpOptions, httpTransport } from "./transport/http.ts";
export { bisect } from "./util/bisect.ts";
