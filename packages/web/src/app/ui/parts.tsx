import type { NextStep } from "@openmates/sdk";
import { CircleAlert, type LucideIcon, Menu } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { sidebarOpen } from "../data/layout.ts";
import { project } from "../data/projects.ts";
import { ago, dayAndTime, hueOf } from "./format.ts";
import { Message } from "./message.tsx";

interface Children {
  children?: ComponentChildren;
}

interface PageProps extends Children {
  title: ComponentChildren;
  /** Before the title. By default the project's name. */
  above?: ComponentChildren;
  actions?: ComponentChildren;
  /** The children fill the page and scroll by themselves, instead of standing in a column. */
  fill?: boolean;
}

/** The frame of every screen. */
export function Page({ title, above = project.value?.name, actions, fill, children }: PageProps): JSX.Element {
  return (
    <>
      <header class="page-head">
        <IconButton icon={Menu} label="Menu" class="narrow-only" onClick={() => (sidebarOpen.value = true)} />
        {above && <span class="crumb clip">{above}</span>}
        <h1 class="clip">{title}</h1>
        <div class="actions">{actions}</div>
      </header>
      {fill ? (
        children
      ) : (
        <Scroller label="Content">
          <div class="column">{children}</div>
        </Scroller>
      )}
    </>
  );
}

/** A region that the keyboard can scroll. */
export function Scroller(props: Children & { label: string; class?: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: without focus it cannot be scrolled by keyboard
    <section class={`scroller ${props.class ?? ""}`} aria-label={props.label} tabIndex={0}>
      {props.children}
    </section>
  );
}

interface SectionProps extends Children {
  title: string;
  count?: number | string;
  actions?: ComponentChildren;
}

export function Section({ title, count, actions, children }: SectionProps): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {!!count && <span class="muted">{count.toLocaleString()}</span>}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

export function Empty(props: Children & { icon: LucideIcon; title: string; action?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <span class="empty-mark">
        <props.icon />
      </span>
      <strong>{props.title}</strong>
      {props.children && <p>{props.children}</p>}
      {props.action}
    </div>
  );
}

interface CalloutProps extends Children {
  tone: "good" | "warn" | "bad" | "note";
  icon?: LucideIcon;
  /** One button. For anything else, use `actions`. */
  action?: { label: string; run(): unknown; disabled?: boolean } | false;
  actions?: ComponentChildren;
}

export function Callout({ tone, icon: Icon = CircleAlert, action, children, ...rest }: CalloutProps): JSX.Element {
  const actions = action ? (
    <Button class="small" disabled={action.disabled} onClick={() => action.run()}>
      {action.label}
    </Button>
  ) : (
    rest.actions
  );
  return (
    <div class={`callout ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div class="grow">{children}</div>
      {actions && <div class="actions">{actions}</div>}
    </div>
  );
}

interface NoteProps {
  tone: CalloutProps["tone"];
  text?: string | null;
  next?: NextStep | null;
}

/** A message in a callout, or nothing if there is none. */
export function Note({ tone, text, next }: NoteProps): JSX.Element | null {
  return text ? (
    <Callout tone={tone}>
      <Message text={text} next={next} />
    </Callout>
  ) : null;
}

export function Problem({ error }: { error?: { message: string; next?: NextStep } | null }): JSX.Element {
  return <Note tone="bad" text={error?.message} next={error?.next} />;
}

/** The two lines of text in a list's entry. With `clip`, each stays on one line. */
export function EntryText(props: { title: ComponentChildren; note: ComponentChildren; clip?: boolean }): JSX.Element {
  const clip = props.clip ? "clip" : "";
  return (
    <span class="grow">
      <strong class={clip}>{props.title}</strong>
      <span class={`muted ${clip}`}>{props.note}</span>
    </span>
  );
}

interface ButtonProps extends Children {
  icon?: LucideIcon;
  /** `primary`, `danger`, `ghost`, `small` */
  class?: string;
  label?: string;
  disabled?: boolean;
  /** Gets the button, so that a menu can open beside it. Until a promise that it returns settles, clicks do nothing. */
  onClick(button: HTMLElement): unknown;
}

function useClick({ onClick, label, disabled }: ButtonProps): object {
  const [busy, setBusy] = useState(false);
  return {
    disabled,
    "aria-label": label,
    "aria-busy": busy,
    async onClick({ currentTarget }: Event): Promise<void> {
      if (busy) return;
      setBusy(true);
      await Promise.resolve(onClick(currentTarget as HTMLElement)).finally(() => setBusy(false));
    },
  };
}

export function Button(props: ButtonProps): JSX.Element {
  return (
    <button type="button" class={`button ${props.class ?? ""}`} {...useClick(props)}>
      {props.icon && <props.icon />}
      {props.children}
    </button>
  );
}

export function IconButton(props: ButtonProps & { icon: LucideIcon; label: string }): JSX.Element {
  return (
    <button type="button" class={`icon-button ${props.class ?? ""}`} title={props.label} {...useClick(props)}>
      <props.icon />
    </button>
  );
}

interface Tab {
  href: string;
  title: string;
  icon?: LucideIcon;
  current: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ href, title, icon: Icon, current }) => (
        <a key={title} href={href} aria-current={current ? "page" : undefined}>
          {Icon && <Icon />}
          {title}
        </a>
      ))}
    </nav>
  );
}

export function Time({ at }: { at: number }): JSX.Element {
  return (
    <time class="muted" title={dayAndTime(at)}>
      {ago(at)}
    </time>
  );
}

export function Initial({ name, square }: { name: string; square?: boolean }): JSX.Element {
  const letter = [...name][0]?.toUpperCase();
  return (
    <span
      class={`avatar ${square ? "square" : ""}`}
      style={{ "--hue": hueOf(name) }}
      data-letter={letter}
      aria-hidden="true"
    />
  );
}

/** A link that leaves the board. Any address but a web or mail one stays text. */
export function OutLink({ href, class: name, children }: Children & { href: string; class?: string }): JSX.Element {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span class={name}>{children}</span>;
  return (
    <a href={href} class={name} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
