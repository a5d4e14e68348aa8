import { randomBytes, toHex } from "@openmates/crypto";
import { accountId, fail, type Role } from "@openmates/protocol";
import { encodeCode, SECRET_BYTES, tokenSeed } from "../codes/code.ts";
import { PROFILE } from "../people/records.ts";
import type { Project } from "../project/project.ts";
import { Device } from "../replica/device.ts";
import type { ProjectView } from "../replica/view.ts";
import { freeMemberName, listMembers, type MemberInfo, requireMember, requireOwner } from "./members.ts";

/** A token's membership of a project. */
export interface TokenInfo {
  /** The start of its account's id. */
  token_id: string;
  /** The name that its work appears under. */
  name: string;
  /** What it may do. */
  role: Role;
  /** When it ends, in Unix seconds. */
  expires_at: number;
}

/** A token that was just made. */
export interface NewToken extends TokenInfo {
  /** The value for `OPENMATES_TOKEN`. It is shown only this once. */
  token: string;
}

export function presentToken({ account_id, name, role, expires_at }: MemberInfo): TokenInfo {
  return { token_id: account_id.slice(0, 16), name, role, expires_at: expires_at ?? 0 };
}

export async function listTokens(view: ProjectView): Promise<TokenInfo[]> {
  return (await listMembers(view)).filter(({ expires_at }) => expires_at !== null).map(presentToken);
}

export async function requireToken(view: ProjectView, typed: string): Promise<MemberInfo> {
  const member = await requireMember(view, typed);
  return member.expires_at === null ? fail("NOT_FOUND", `${member.name} is a person, not a token.`) : member;
}

/** A token is an account of its own with one device, so that it has its own role and its text is nobody else's. */
export async function createToken(
  project: Project,
  { name, role, expires }: { name: string; role: Role; expires: number },
): Promise<NewToken> {
  const secret = { secret: toHex(randomBytes(SECRET_BYTES)), log: project.id };
  const proof = await new Device(tokenSeed(secret)).prove();
  const account = accountId(proof.first);
  return project.write({
    queue: false,
    async plan(view) {
      await requireOwner(view, "make a token");
      return [
        { type: "change", change: { type: "member.add", account, role } },
        { type: "device", proof, expires },
        PROFILE.put(account, { name: await freeMemberName(view, name, account) }),
      ];
    },
    result: async (view) => ({
      token: encodeCode({ kind: "token", ...secret, head: await view.head(), url: project.relay.url }),
      ...presentToken(await requireMember(view, account)),
    }),
  });
}
