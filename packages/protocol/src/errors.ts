export type ErrorCode =
  | "AGENT_FAILED"
  | "AGENT_UNAVAILABLE"
  | "ALREADY_CLAIMED"
  | "ALREADY_EXISTS"
  | "AMBIGUOUS_ID"
  | "CYCLE"
  | "DUPLICATE_INTENT"
  | "ENTRY_NOT_FOUND"
  | "FORBIDDEN"
  | "INTEGRITY_ERROR"
  | "INTERNAL_ERROR"
  | "INVALID_COMMIT"
  | "INVALID_INPUT"
  | "INVALID_STATE"
  | "KEYSTORE_UNAVAILABLE"
  | "LIMIT_EXCEEDED"
  | "LOCK_TIMEOUT"
  | "NO_TERMINAL"
  | "NOT_CONFIGURED"
  | "NOT_FOUND"
  | "NOTHING_READY"
  | "PROJECT_MOVED"
  | "PROJECT_NOT_FOUND"
  | "RATE_LIMITED"
  | "RELAY_UNREACHABLE"
  | "SERVICE_UNREACHABLE"
  | "STALE_EPOCH"
  | "STORAGE_ERROR"
  | "TASK_EXTERNAL_AI_NOT_ELIGIBLE"
  | "TASK_NOT_FOUND"
  | "THREAD_NOT_FOUND"
  | "UNAUTHORIZED"
  | "UNKNOWN_HEAD"
  | "UPGRADE_REQUIRED"
  | "USAGE"
  | "VERSION_CONFLICT";

/** An expected failure: a code for programs, and a sentence with the cause and the next step for people. */
export class OpenMatesError extends Error {
  override readonly name = "OpenMatesError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function fail(code: ErrorCode, message: string): never {
  throw new OpenMatesError(code, message);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is OpenMatesError {
  return error instanceof OpenMatesError && codes.includes(error.code);
}
