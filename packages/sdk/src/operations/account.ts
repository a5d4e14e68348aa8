import { fail, needsComputer } from "@openmates/protocol";
import * as z from "zod/mini";
import type { NewPhrase } from "../account/create-phrase.ts";
import type { DeviceInfo, DeviceRemoval } from "../account/devices.ts";
import { about, flag, optional, several, shortText } from "../input/fields.ts";
import type { NewInvitation } from "../joining/invitations.ts";
import { roleOf } from "../people/roster.ts";
import { requireOwnAccount, requireProject } from "../project/catalog.ts";
import type { Files } from "../project/services.ts";
import type { Session } from "../project/session.ts";
import { EMBEDDED } from "../transport/address.ts";
import type { ReplacedAccount } from "../upkeep/replace-account.ts";
import { operation } from "./operation.ts";
import { describeProject, type ProjectInfo } from "./projects.ts";
import { asBrowserFlag, insecureFlag, personName, waitFlag } from "./team.ts";

/** Your account's devices. */
export interface DeviceList {
  /** Oldest first. */
  devices: DeviceInfo[];
}

/** A pairing code that was just made. */
export interface NewPairing extends Omit<NewInvitation, "role" | "replaces"> {
  /** The names of the projects that the link opens. The plain code opens all. */
  projects: string[];
}

/** A browser that was let into more projects. */
export interface BrowserAccess {
  /** The browser, with all its projects. */
  device: DeviceInfo;
}

/** How far a login has got. */
export interface Login {
  /** True until the device that made the code has admitted this one. */
  pending: boolean;
  /** The account's id. Null while pending. */
  account_id: string | null;
  /** Your name. Null while pending. */
  name: string | null;
  /** The names of the projects that this device now has. */
  projects: string[];
}

/** A device whose key was replaced. */
export interface KeyRenewal {
  /** Its new id. */
  device_id: string;
}

/** A finished logout. */
export interface Logout {
  /** Always true. */
  logged_out: boolean;
  /** The projects, and perhaps your account, that a forced logout could not take this device out of. */
  still_listed: string[];
}

/** A backup that was written. */
export interface Backup {
  /** Its path. */
  file: string;
  /** The names of the projects in it. */
  projects: string[];
}

/** A change of your name. */
export interface Renaming {
  /** The new name. A project numbers it if another member has it. */
  name: string;
}

function filesOf({ services }: Session): Promise<Files> {
  return services.files?.() ?? fail("INVALID_STATE", "There are no files here. Backups need Node.");
}

const accountLog = () => import("../account/account-log.ts");

/** Runs a call after which this computer may no longer need the spare of its key. */
async function givingWayIn<T>(session: Session, work: () => Promise<T>): Promise<T> {
  const result = await work();
  (await import("../upkeep/spare-key.ts")).attendKeyAtClose(session);
  return result;
}

async function describeLogin(session: Session): Promise<Login> {
  (await import("../upkeep/spare-key.ts")).attendKeyAtClose(session);
  const { account, userName, projects } = await session.catalog();
  return { pending: false, account_id: account, name: userName, projects: projects.map(({ name }) => name) };
}

/** The package `automation` makes `devices.remove` of this, and adds what the removal holds up. */
export const deviceRemoval = operation({
  description: "Remove a device and all that it added from your account and projects, and change their keys",
  needsComputer: "remove another device",
  args: ["name"],
  input: () => ({
    name: about(z.string(), "The device's name, or the start of its id"),
    keep: optional(several(z.string()), "A device that it added and that is to stay"),
  }),
  run: async ({ name, keep = [] }, { session }): Promise<DeviceRemoval> =>
    (await import("../account/devices.ts")).removeDevice(session, name, keep),
});

export const accountOperations = {
  "devices.list": operation({
    description: "List your account's devices",
    agentShell: [],
    input: () => ({ waitFor: optional(z.string(), "First wait until the pairing code with this id is used or ends") }),
    async run(input, context): Promise<DeviceList> {
      const { session } = context;
      requireOwnAccount(session);
      const { findAccountLog, thisDeviceName } = await accountLog();
      await session.attend();
      const log = await findAccountLog(session);
      if (!log) {
        const own = { device_id: session.device.id, name: thisDeviceName(session), kind: "device" } as const;
        const { browser = false, projects } = await session.catalog();
        const mark = { browser, app_url: null, projects: browser ? projects.map(({ name }) => name) : null };
        return { devices: [{ ...own, ...mark, current: true, added_at: null, added_by: null }] };
      }
      if (input.waitFor) await (await import("../joining/admission.ts")).waitForAnswer(context, log.id, input.waitFor);
      const { listDevices } = await import("../account/devices.ts");
      return { devices: await listDevices(log) };
    },
  }),
  "devices.pair": operation({
    description: "Make a code that logs another computer in to your account, and a link that does so for a browser",
    needsComputer: "pair a device",
    input: () => ({
      projects: optional(several(z.string()), "A project that the link opens (default: the current one)"),
      appUrl: optional(z.string(), "The app's address for the link (default: the projects' setting)"),
      confirm: flag(
        "If your account is only on this computer, put it on the relay of the projects that you have joined",
      ),
    }),
    async run({ confirm, ...input }, { session }): Promise<NewPairing> {
      requireOwnAccount(session);
      const { invite, requireSharedRelay, PAIRING_SECONDS } = await import("../joining/invitations.ts");
      await (await import("../upkeep/use-relay.ts")).followProjects(session, confirm);
      const catalog = await session.catalog();
      requireSharedRelay((catalog.accountLog ?? catalog).relay.url === EMBEDDED, "Your account");
      const log = await (await accountLog()).ensureAccountLog(session);
      await log.sync();
      const access = await (await import("../joining/browsers.ts")).planLink(log, input);
      const { role: _role, ...pairing } = await invite(log, PAIRING_SECONDS, { access, appUrl: access?.app_url });
      const latest = await session.catalog();
      return { ...pairing, projects: access?.projects.map((id) => requireProject(latest, id).name) ?? [] };
    },
  }),
  "devices.allow": operation({
    description: "Let one of your browsers into more of your projects",
    needsComputer: "give a device a project",
    args: ["name", "projects"],
    input: () => ({
      name: about(z.string(), "The browser's name, or the start of its id"),
      projects: about(several(z.string()), "The projects"),
      confirm: flag("Even if a project's app is at another address than the browser's"),
    }),
    async run({ name, projects, confirm }, { session }): Promise<BrowserAccess> {
      const id = await (await import("../joining/browsers.ts")).allowProjects(session, name, projects, confirm);
      const { listDevices } = await import("../account/devices.ts");
      const devices = await listDevices(await (await accountLog()).ensureAccountLog(session));
      return { device: devices.find(({ device_id }) => device_id === id) ?? fail("NOT_FOUND", `${name} was removed.`) };
    },
  }),
  "devices.renew": operation({
    description: "Give this computer a new key, so that copies of the old one open nothing new",
    needsComputer: "replace its key",
    input: () => ({
      copy: flag("This state folder is a copy: make it a device of its own, and leave the original be"),
    }),
    async run(input, { session }): Promise<KeyRenewal> {
      await (await import("../upkeep/change-key.ts")).renewKey(session, input);
      return { device_id: session.device.id };
    },
  }),
  "account.replace": operation({
    description: "End a lost or stolen recovery phrase: a new account on this computer takes over your projects",
    needsComputer: "replace an account",
    input: () => ({ confirm: flag("Go ahead. Without it, this only says what would happen") }),
    async run({ confirm = false }, { session }): Promise<ReplacedAccount> {
      const { replaceAccount } = await import("../upkeep/replace-account.ts");
      return givingWayIn(session, () => session.withoutAdmitting(() => replaceAccount(session, confirm)));
    },
  }),
  login: operation({
    description: "Log this computer in to your account. Tasks that it has already are kept",
    args: ["code"],
    input: () => ({
      code: optional(z.string(), "The pairing code that another of your devices made"),
      name: personName("What to call this computer"),
      phrase: optional(z.string(), "The recovery phrase, instead of a code"),
      relay: optional(z.string(), "With the recovery phrase: the address of your account's relay"),
      backup: optional(z.string(), "With the recovery phrase: a backup file, or a state folder whose key is lost"),
      local: flag("With a backup: restore shared projects to this computer too, because their relay is gone"),
      wait: waitFlag(),
      asBrowser: asBrowserFlag(),
      insecure: insecureFlag(),
    }),
    async run({ code: typed, phrase, relay, backup, local, name, ...options }, { session, signal }): Promise<Login> {
      requireOwnAccount(session);
      if (phrase !== undefined && (await session.catalog()).browser) needsComputer("use a recovery phrase");
      const deviceName = name ?? (await accountLog()).thisDeviceName(session);
      if (typed !== undefined && phrase === undefined) {
        const { logInWithCode } = await import("../joining/joining.ts");
        const admitted = await logInWithCode(session, typed, deviceName, { ...options, signal });
        return admitted ? describeLogin(session) : { pending: true, account_id: null, name: null, projects: [] };
      }
      if (typed !== undefined || phrase === undefined || (relay === undefined) === (backup === undefined)) {
        fail(
          "USAGE",
          "Give one of: a pairing code, the recovery phrase with its relay's address, or the phrase with a backup.",
        );
      }
      if (backup !== undefined) {
        const { restoreBackup, restoreFolder } = await import("../account/backup.ts");
        if (await restoreFolder(session, phrase, backup, deviceName)) return describeLogin(session);
        const { bytes } = await (await filesOf(session)).read(backup);
        await restoreBackup(session, phrase, bytes, { local, deviceName });
        return describeLogin(session);
      }
      const { asPhrase, recover } = await import("../account/recovery.ts");
      const { relayBase } = await import("../transport/http.ts");
      const seed = (await import("../account/phrase.ts")).phraseSeed(phrase);
      const { insecure } = options;
      const address = { url: relayBase({ url: relay as string, insecure }), insecure };
      await asPhrase(session, seed, (held) => recover(session, held, address, { deviceName }));
      return describeLogin(session);
    },
  }),
  "projects.handOver": operation({
    description: "Give your account a project that this computer had before it logged in",
    needsComputer: "hand a project over",
    args: ["name"],
    envelope: "project",
    input: () => ({ name: about(z.string(), "The project's name") }),
    async run({ name }, { session }): Promise<ProjectInfo> {
      requireOwnAccount(session);
      const project = await session.project(name);
      await (await import("../account/reconcile.ts")).handOverProject(session, project);
      return describeProject(session, project.id);
    },
  }),
  logout: operation({
    description: "Remove this device from your account, and erase its key and its copy of the tasks",
    input: () => ({ force: flag("Even if that destroys the only copy of a key or of some work") }),
    async run({ force = false }, { session }): Promise<Logout> {
      const { logOut } = await import("../account/logout.ts");
      return { logged_out: true, still_listed: await logOut(session, force) };
    },
  }),
  "recovery.create": operation({
    description: "Make the 24 words that get your account back when every device is lost",
    needsComputer: "make a recovery phrase",
    input: () => ({
      phrase: optional(z.string(), "The current phrase, to replace it"),
      lost: flag("The current phrase is lost: make a spare. The lost one keeps working"),
    }),
    run: (input, { session }): Promise<NewPhrase> =>
      givingWayIn(session, async () => (await import("../account/create-phrase.ts")).createPhrase(session, input)),
  }),
  backup: operation({
    description: "Write your account and projects to a sealed file, which your recovery phrase opens",
    needsComputer: "make a backup",
    agentShell: ["file"],
    args: ["file"],
    input: () => ({ file: about(z.string(), "Where to write it") }),
    async run(input, { session }): Promise<Backup> {
      const files = await filesOf(session);
      let { file } = input;
      const projects = await (await import("../account/backup.ts")).backUp(session, async (bytes) => {
        file = await files.save(file, "openmates.backup", bytes);
      });
      return { file, projects };
    },
  }),
  rename: operation({
    description: "Change the name that other members see: in all your projects, or in the one that you name",
    agentShell: ["name"],
    args: ["name"],
    input: () => ({ name: about(shortText("name", 100), "Your new name") }),
    async run(input, { session, project }): Promise<Renaming> {
      const { renameSelf, requireUsableName } = await import("../team/members.ts");
      const name = requireUsableName(input.name);
      if (input.project !== undefined) await renameSelf(await project(), name);
      else {
        const account = await (await accountLog()).findAccountLog(session);
        for (const log of [...(await session.allProjects()), ...(account ? [account] : [])]) {
          await log.catchUp();
          if (await log.readConfirmed(roleOf)) await renameSelf(log, name);
        }
        await session.updateCatalog((catalog) => Object.assign(catalog, { userName: name }));
      }
      return { name };
    },
  }),
};
