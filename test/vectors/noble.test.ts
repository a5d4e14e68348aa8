import { expect, test, vi } from "vitest";
import { utf8 } from "../../packages/sdk/src/index.ts";
import { readers } from "./product.ts";
import { vectorSuite } from "./suite.ts";

// This is the file that `#primitives` names on Node.
vi.mock("../../packages/crypto/src/primitives-node.ts", () => import("../../packages/crypto/src/primitives-noble.ts"));

test("these run on the noble libraries", () => expect(utf8("a")).not.toBeInstanceOf(Buffer));

vectorSuite(readers);
