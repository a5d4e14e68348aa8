import { describe } from "vitest";
import { storeSuite } from "../../../test/support/store-suite.ts";
import { memoryStore } from "../src/store/memory.ts";
import { storedOverlay } from "../src/store/overlay.ts";

describe("a stored overlay", () =>
  storeSuite(() => {
    const store = memoryStore();
    // The prefix sorts after every key that the suite uses.
    const through = (method) => (work) => store[method]((transaction) => work(storedOverlay(transaction, "\x7f/")));
    return { read: through("read"), write: through("write"), close: store.close };
  }));
