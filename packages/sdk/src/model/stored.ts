import { LAST_SECOND, LIMITS, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

// The schemas of values in sealed parts. Lengths are in UTF-16 units, of which a character takes up to two.

export const text = (most: number) => z.string().check(z.maxLength(most));
export const list = <Item extends z.ZodMiniType>(item: Item, most: number) =>
  z.optional(z.array(item).check(z.maxLength(most)));
export const line = lazy(() => text(2 * LIMITS.titleCharacters));
export const page = lazy(() => text(LIMITS.textBytes));
export const day = lazy(() => z.string().check(z.regex(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)));
export const instant = lazy(() => z.int().check(z.gte(-62_135_596_800), z.lte(LAST_SECOND)));
