import { describe } from "vitest";
import { storeSuite } from "../../../test/support/store-suite.ts";
import { memoryStore } from "../src/store/memory.ts";

describe("the memory store", () => storeSuite(memoryStore));
