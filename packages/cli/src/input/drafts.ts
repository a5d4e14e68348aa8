// Texts from the editor that could not be saved. They stay on this device, sealed like all its other content.
import type { Session } from "@openmates/host";

export interface Draft<Base> {
  text: string;
  /** What the text was made from. Without it, the text replaces whatever stands when it is opened again. */
  base?: Base;
}

type Drafts = Record<string, Draft<unknown>>;

const NAME = "editor-drafts";
/** The oldest goes when there are more. */
const MOST_DRAFTS = 20;

export async function keptDraft<Base>(session: Session, key: string): Promise<Draft<Base> | undefined> {
  return (await session.readDevice((data) => data.get<Drafts>(NAME)))?.[key] as Draft<Base> | undefined;
}

/** Null drops it. */
export function keepDraft(session: Session, key: string, draft: Draft<unknown> | null): Promise<void> {
  return session.updateDevice(
    async (data) => {
      const drafts = Object.entries((await data.get<Drafts>(NAME)) ?? {}).filter(([other]) => other !== key);
      if (draft) drafts.push([key, draft]);
      else data.scrub();
      await data.set(NAME, drafts.length > 0 ? Object.fromEntries(drafts.slice(-MOST_DRAFTS)) : null);
    },
    { durable: true },
  );
}
