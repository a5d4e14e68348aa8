/** What went wrong, for programs. The CLI reports the same codes. */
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

/** What to do next, as data. Each front end words it in its own way: as a command, a button or a tool. */
export interface NextStep {
  /** What the step is for, as the start of a sentence: "To see them". */
  purpose: string;
  /** An operation such as `runs.list`. Without one, the step is the same call again with `input` added. */
  operation?: string;
  /** The operation's input. Null stands for a value that the user must supply. */
  input?: Record<string, unknown>;
  /** Another step that would do as well. */
  or?: NextStep;
}

/** What a failure or a notice says besides its message. */
export interface Advice {
  /** The input that is at fault. A message about it may begin with this name. */
  field?: string;
  /** What would get the user further. */
  next?: NextStep;
}

/** Why a call or a write was refused. */
export interface Failure {
  /** What went wrong, for programs. */
  code: ErrorCode;
  /** The cause, for people. It names no command and no flag. */
  message: string;
}

/** A failure with its advice, as plain JSON. */
export interface ErrorData extends Failure, Advice {}

/** An expected failure. */
export class OpenMatesError extends Error implements ErrorData {
  /** Always `OpenMatesError`. */
  override readonly name = "OpenMatesError";
  /** What went wrong, for programs. */
  readonly code: ErrorCode;
  /** The input that is at fault. */
  readonly field?: string;
  /** What would get the user further. */
  readonly next?: NextStep;

  constructor(code: ErrorCode, message: string, { field, next, ...options }: Advice & ErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.field = field;
    this.next = next;
  }

  /** The error as plain JSON. */
  get data(): ErrorData {
    return { code: this.code, message: this.message, field: this.field, next: this.next };
  }
}

export function fail(code: ErrorCode, message: string, advice?: Advice): never {
  throw new OpenMatesError(code, message, advice);
}

/** Refuses a browser. `action` reads as in "erase a task". */
export function needsComputer(action: string): never {
  return fail("FORBIDDEN", `A browser cannot ${action}. That needs a computer.`);
}

/** Advises another operation. */
export function suggest(purpose: string, operation: string, input?: NextStep["input"]): Advice {
  return { next: { purpose, operation, input } };
}

/** Advises the same call again, with more input. */
export function retryWith(purpose: string, input: NextStep["input"]): Advice {
  return { next: { purpose, input } };
}

/** Offers two steps, of which the user takes one. */
export function either(first: Advice, second: Advice): Advice {
  return { next: first.next && { ...first.next, or: second.next } };
}

/** Whether `error` is an expected failure with one of these codes. */
export function hasCode(error: unknown, ...codes: ErrorCode[]): error is OpenMatesError {
  return error instanceof OpenMatesError && codes.includes(error.code);
}

export function integrityError(seq: number, reason: string): OpenMatesError {
  return new OpenMatesError("INTEGRITY_ERROR", `Entry ${seq} of the relay's log fails verification. ${reason}`);
}
