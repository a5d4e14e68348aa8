import { type DeviceProof, fail, type Head, isFuture, type Role, suggest } from "@openmates/protocol";
import type { Code } from "../codes/code.ts";
import { type Access, storeAccess } from "../replica/access.ts";
import type { ReplicaOwner } from "../replica/view.ts";
import type { RelayAddress } from "../transport/address.ts";
import type { FormerKey, KeyChange, Replacement } from "./key-change.ts";
import type { Folder } from "./services.ts";
import type { Session } from "./session.ts";

export interface ProjectEntry {
  id: string;
  /** What this device calls it. Unique here, ignoring case. */
  name: string;
  /** Its replica is stored under this number. */
  slot: number;
  relay: RelayAddress;
  /** Where it was before, in case files were left there. */
  formerRelay?: RelayAddress;
  /** The first commit, as text, until the relay has it. It lets any process finish a founding that was cut short. */
  founding?: string;
  /** The newest rules that it may start at, whatever its relay knows. */
  foundingRules?: number;
  /** From the start of a move off the embedded relay until its copy there is erased, which any process may finish. */
  leaving?: boolean;
  /** The name that its owners had last given it, where that differs from `name`. */
  sharedName?: string;
  /** The relay that this device has seen to in the account's log, so that two devices never undo each other. */
  listedUrl?: string;
  /** The account that this device had before a login, for as long as the project knows it by that. */
  account?: string;
  /** It was here before a login by code, which may be a stranger's, and its user has not handed it to that account. */
  heldBack?: boolean;
  /** Its user has put it away, so whatever goes through all projects passes it over. */
  archived?: true;
  /** The account's log has yet to hear that it was archived, or brought back. */
  archiveUntold?: true;
  /** The account's devices as they stood when it was last brought into line with them. */
  alignedWith?: string;
  /** The last entry that a backup holds. */
  backedUp?: number;
  formerKey?: FormerKey;
}

/** A code that this device made, and that waits for its answer. */
export interface Invitation extends Pick<Code, "kind" | "secret" | "log"> {
  /** The log's head when it was made. Whoever loses access after that ends it. Version 0.1.0 stored none. */
  head?: Head;
  /** Absent when pairing a device. */
  role?: Role;
  /** The secret of its link, if it has one. Whoever answers with that is marked as a browser. */
  linkSecret?: string;
  /** For a pairing link: the browser's address and projects. */
  access?: { app_url: string; projects: string[] };
  /** The member whose seat the newcomer takes. */
  replaces?: string;
  /** A board or a runner admits whoever answers it, unasked. */
  unattended?: boolean;
  /** The relay that the code names, and where its mailbox is. */
  relay: RelayAddress;
  createdAt: number;
  expires: number;
}

/** A code that this device answered, and whose maker has yet to admit it. */
export interface Joining {
  code: Code;
  relay: RelayAddress;
  answer: string;
  /** When no code could still be open, even if its relay never answers again. */
  giveUpAt: number;
  /** Where the user was, so that the project is linked there whichever command finishes. */
  folder?: Folder;
  /** It was asked for on the board, which never changes the project that commands use. */
  keepsDefault?: boolean;
}

/** What a device knows of its account, sealed in its store. */
export interface Catalog {
  /** How often it has been stored, which tells the newer of two copies. Version 0.1.0 did not count. */
  revision?: number;
  account: string;
  proof: DeviceProof;
  userName: string;
  /** This device came in by a link, and has a browser's powers wherever it goes. The logs hold the mark that counts. */
  browser?: true;
  /** Where new projects go. */
  relay: RelayAddress;
  projects: ProjectEntry[];
  slotsUsed: number;
  /** Logs on the embedded relay that were looked at, and are not worth listing. */
  passedOver?: string[];
  defaultProject: string | null;
  /** Folder → project id. */
  links: Record<string, string>;
  /** The repositories whose commands have fallen back on the default project. If absent, any may have. */
  unlinkedUse?: string[];
  /** The log of the account's devices and projects. There is none until a second device or a phrase needs it. */
  accountLog?: ProjectEntry;
  invitations?: Invitation[];
  joinings?: Joining[];
  /** From this time on, a command should bring the projects into line with the account's log. */
  reconcileAt?: number;
  /** A recovery phrase, only between its making and the return of the call that shows it. */
  unshownPhrase?: string;
  keyChange?: KeyChange;
  /** The device's key has been replaced at some time, so a replica from before then does not open. */
  keyReplaced?: boolean;
  /** What replacing the account changes, until the new account has its recovery phrase. */
  replacement?: Replacement;
}

type Listed = Pick<ProjectEntry, "id" | "slot" | "account">;

/** A retry is never far off, so one that seems to be was set by a wrong clock. */
export function isReconcileDue({ reconcileAt }: Catalog, now: number): boolean {
  return reconcileAt !== undefined && (reconcileAt <= now || isFuture(reconcileAt, now));
}

export function ownerOfEntry({ device }: Session, catalog: Catalog, { id, slot, account }: Listed): ReplicaOwner {
  return { project: id, slot, account: account ?? catalog.account, device };
}

/** The way to a replica whose project is not opened, so that nothing pending is seen to. */
export function accessTo(session: Session, catalog: Catalog, entry: Listed): Access {
  return storeAccess(session.platform.store, ownerOfEntry(session, catalog, entry));
}

export function requireOwnAccount({ services }: Session): void {
  if (services.token) fail("FORBIDDEN", "A token works in its one project only. Unset OPENMATES_TOKEN to do this.");
}

export const CATALOG_KEY = "catalog";
export const DEFAULT_PROJECT_NAME = "default";

/** The account's own log is found too, by its id alone. */
export function findProject({ projects, accountLog }: Catalog, nameOrId: string): ProjectEntry | undefined {
  if (accountLog?.id === nameOrId) return accountLog;
  const wanted = nameOrId.normalize().toLowerCase();
  return (
    projects.find(({ id }) => id === wanted) ?? projects.find(({ name }) => name.normalize().toLowerCase() === wanted)
  );
}

export function requireProject(catalog: Catalog, nameOrId: string): ProjectEntry {
  return (
    findProject(catalog, nameOrId) ??
    fail("PROJECT_NOT_FOUND", `There is no project named "${nameOrId}".`, suggest("See them with", "projects.list"))
  );
}

export function addProject(catalog: Catalog, project: Omit<ProjectEntry, "slot">, slot?: number): ProjectEntry {
  if (findProject(catalog, project.name)) fail("ALREADY_EXISTS", `There is already a project named "${project.name}".`);
  const entry = { ...project, slot: slot ?? ++catalog.slotsUsed };
  catalog.projects.push(entry);
  return entry;
}
