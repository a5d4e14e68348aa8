/** The relay that runs in this process, on this device's own disk. */
export const EMBEDDED = "embedded";

/** Where a relay is, and how this device may reach it. */
export interface RelayAddress {
  /** `EMBEDDED`, or an HTTP(S) URL. */
  url: string;
  /** The relay's sign-up token. Needed only until the relay knows this device. */
  token?: string;
  /** The user has allowed plain HTTP off loopback. */
  insecure?: boolean;
}
