import { type ErrorCode, hasCode } from "@openmates/protocol";

/** For a promise's `catch`: a failure with one of these codes gives undefined, and any other is thrown on. */
export function ignoring(...codes: ErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
