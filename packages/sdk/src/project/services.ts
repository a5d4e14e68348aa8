import type { ByteStream, Signer } from "@openmates/crypto";
import type { ActiveAi, Transport } from "@openmates/protocol";
import type { Caller, Thread } from "../model/caller.ts";
import type { InboxEntry } from "../model/inbox-entry.ts";
import type { Intent } from "../model/intents.ts";
import type { Notice, Progress } from "../model/notice.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { Task } from "../model/task.ts";
import type { RecordType } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import type { KeyStore } from "../store/key-store.ts";
import type { Store } from "../store/store.ts";
import type { RelayAddress } from "../transport/address.ts";
import type { HttpOptions } from "../transport/http.ts";
import type { Context } from "./context.ts";
import type { Project } from "./project.ts";

/** What only a real computer has. */
export interface Computer {
  stateDir: string;
  cwd: string;
  env: Record<string, string | undefined>;
  /** The command line that runs `openmates` from this installation. */
  program: string[];
}

/** Where the caller works, for linking folders to projects. */
export interface Folder {
  /** What a new link is made for: the git repository, the same from any of its worktrees, or else the folder. */
  root: string;
  inRepository: boolean;
  /** The top of the checkout that the caller is in. A link covers all of a repository's, but each has its own files. */
  workTree?: string;
  /** The main work tree, where `root` is a git folder that is kept apart from it. */
  checkout?: string;
  /** The paths whose links apply here, nearest first. */
  lookup: string[];
}

export interface FileSource {
  name: string;
  /** If it is known beforehand. */
  size?: number;
  bytes: ByteStream;
}

/** The user's own files, for attachments. */
export interface Files {
  read(path: string): Promise<FileSource>;
  /**
   * Writes the file `output`, whole or not at all, and returns its path.
   * @param name - Untrusted. It names the file if `output` is a folder, and then replaces none.
   * @param mode - The permissions of a file that is new.
   */
  save(output: string, name: string, bytes: ByteStream, mode?: number): Promise<string>;
}

/** What outlasts the store, so that a device which loses it finds its projects again. */
export interface CatalogBackup {
  loadCatalog(): Promise<Uint8Array | null>;
  /** Replaces the copy whole. It is called with the store's write lock held. */
  saveCatalog(sealed: Uint8Array): Promise<void>;
  hasEmbeddedRelay(): boolean;
}

/** The embedded relay's file, once it has been moved out of the way. */
export interface DamagedRelay {
  /** To what can still be read of it, if it opens at all. */
  transport?: Transport;
  /** Erases it, or else returns the path at which it is kept. */
  dispose(keep: boolean): string | undefined;
}

/** A process of its own, which finishes the syncs that others have left because a relay was slow. */
export interface Finisher {
  isRunning(): boolean;
  start(): void;
}

/** The built-in assistant. */
export interface Assistant {
  /** Gives the task to this run. The intent lands with the start. Throws if the assistant cannot take it. */
  claim(view: ProjectView, task: TaskSummary, run: string, now: number): Promise<Intent>;
  /** The run that has the task, if one does and is alive. */
  holder(view: ProjectView, task: TaskSummary, now: number): Promise<string | undefined>;
  /** Works on a task that this run has claimed, until it is no longer in progress. */
  work(context: Context, task: Task, run: string): Promise<Task>;
}

/** What a writer must know of another package's part of the inbox, to wake those whom its commit concerns. */
export interface InboxExtension {
  /** The task in whose entries a change to this record may show. */
  taskOf(kind: string, id: string): string | undefined;
  /** Gets the SDK's entries for these tasks, and returns those that it keeps together with its own. */
  entriesFor(view: ProjectView, now: number, entries: InboxEntry[], tasks: TaskSummary[]): Promise<InboxEntry[]>;
}

/** How packages above the SDK take part in its work. */
export interface Extensions {
  /** Work that is due at a time, which `ProjectView.setTimer` sets. A change to a record of these kinds makes it due. */
  timer?: { kinds: readonly string[]; ring(project: Project): Promise<void> };
  /**
   * Work that follows a change of members or keys, in a project on a remote relay that has a record of this kind.
   * It runs after each read, sync and write until it calls `Project.acknowledgeAccess`.
   */
  accessChange?: { kind: string; handle(project: Project): Promise<void> };
  /** The kinds of record that other packages declare. Deleting a task and repairing a fork ask for them. */
  recordTypes?(): Promise<Pick<RecordType, "kind" | "goesWithTask" | "tracksOrigin">[]>;
  /** It is asked for only in a project where someone has push on. */
  inbox?(): Promise<InboxExtension>;
  /** What `tasks.start` runs on the tasks that are assigned to the built-in assistant. */
  assistant?(): Promise<Assistant>;
  /** What `tasks.submit` goes on to do for a task that has had a run: hand in what has been added to that work. */
  handInAgain?(context: Context, task: string, asksReviewer: boolean): Promise<void>;
  /** Erases what other packages keep on this device about a project that the user has just left. */
  onLeft?(project: Project): Promise<void>;
  /** Hears that this device has moved tasks to awaiting_approval. It must not throw. */
  onSubmitted?(project: Project, tasks: string[]): Promise<void>;
}

/** What the platform tells the SDK, and any package may read. */
export interface Environment extends Extensions {
  /** The name that other members see, until the user picks one. */
  userName(): string;
  /** What the account's other devices call this one, until the user picks a name. */
  deviceName?(): string;
  /** An `OPENMATES_TOKEN`. It stands in for the key store, and brings its one project. */
  token?: string;
  /** The project to use when a call names none. It comes before a folder's link. */
  project?: string;
  caller?: Caller;
  computer?: Computer;
  folder?(): Folder;
  files?(): Promise<Files>;
  /** Throws `THREAD_NOT_FOUND` unless that agent, on this computer, has the thread. */
  verifyThread?(ai: ActiveAi, id: string): Promise<Thread>;
  onNotice?(notice: Notice): void;
  onProgress?(progress: Progress): void;
  /** Milliseconds since 1970. */
  now?(): number;
}

/** All that the SDK needs from its platform. The store, the key store and the relays are for the SDK alone. */
export interface Services extends Environment {
  store: Store;
  keyStore: KeyStore;
  catalogBackup?: CatalogBackup;
  /** Makes room for a new embedded relay if it is damaged. Also returns one that a cut-short repair set aside. */
  setAsideDamagedRelay?(device: string): Promise<DamagedRelay | undefined>;
  /** Takes the embedded relay from another state folder, unless this one has its own. False if that is no such folder. */
  copyRelayFrom?(folder: string): Promise<boolean>;
  /** An empty store for what may not fit in memory. It is gone once it is closed. */
  scratchStore?(): Promise<Store>;
  finisher?(): Promise<Finisher>;
  connect(address: RelayAddress, signer: Signer, options: HttpOptions): Promise<Transport>;
}
