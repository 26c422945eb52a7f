/** What the SDK throws: one class for each status that a caller can act on. */

export class PeerageError extends Error {
  override name = "PeerageError";
  readonly status: string;
  /** A value of peerage.v1.ErrorReason without its prefix. It is stable. */
  readonly reason: string;

  constructor(message: string, details: Details & { status?: string } = {}) {
    super(message, details);
    this.status = details.status ?? new.target.status;
    this.reason = details.reason ?? this.status;
  }

  static readonly status: string = "INTERNAL";
}

interface Details extends ErrorOptions {
  reason?: string;
}

export class InvalidArgument extends PeerageError {
  override name = "InvalidArgument";
  static override readonly status = "INVALID_ARGUMENT";
}

export class NotFound extends PeerageError {
  override name = "NotFound";
  static override readonly status = "NOT_FOUND";
}

export class AlreadyExists extends PeerageError {
  override name = "AlreadyExists";
  static override readonly status = "ALREADY_EXISTS";
}

export class FailedPrecondition extends PeerageError {
  override name = "FailedPrecondition";
  static override readonly status = "FAILED_PRECONDITION";
}

export class Unauthenticated extends PeerageError {
  override name = "Unauthenticated";
  static override readonly status = "UNAUTHENTICATED";
}

export class PermissionDenied extends PeerageError {
  override name = "PermissionDenied";
  static override readonly status = "PERMISSION_DENIED";
}

export class RateLimited extends PeerageError {
  override name = "RateLimited";
  static override readonly status = "RESOURCE_EXHAUSTED";
}

export class Unavailable extends PeerageError {
  override name = "Unavailable";
  static override readonly status = "UNAVAILABLE";
}

export class DeadlineExceeded extends PeerageError {
  override name = "DeadlineExceeded";
  static override readonly status = "DEADLINE_EXCEEDED";
}

const KINDS = [
  InvalidArgument,
  NotFound,
  AlreadyExists,
  FailedPrecondition,
  Unauthenticated,
  PermissionDenied,
  RateLimited,
  Unavailable,
  DeadlineExceeded,
];

/** The error that a reply of the JSON routes holds, if it holds one. */
export function errorIn(reply: unknown): PeerageError | undefined {
  const error = (reply as { error?: Record<string, string> } | undefined)?.error;
  if (!error?.status || !error.reason) return undefined;
  const Kind = KINDS.find((kind) => kind.status === error.status) ?? PeerageError;
  return new Kind(error.message ?? "", { status: error.status, reason: error.reason });
}
