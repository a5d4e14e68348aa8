import type { NextStep } from "@openmates/sdk";
import { ChevronLeft, CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { project } from "../data/projects.ts";
import { navigate } from "../data/route.ts";
import { isNarrow } from "../phone/screen.ts";
import { ago, dayAndTime, hueOf } from "./format.ts";
import { Message } from "./message.tsx";

interface Children {
  children?: ComponentChildren;
}

interface PageProps extends Children {
  title: ComponentChildren;
  /** Before the title. By default the project's name. A phone shows Back in place of a link. */
  above?: ComponentChildren;
  actions?: ComponentChildren;
  /** The children fill the page and scroll by themselves, instead of standing in a column. */
  fill?: boolean;
}

/** An installed app has no browser's Back. */
const goBack = (): void => (history.state?.inApp ? history.back() : navigate("/"));

/** The frame of every screen. */
export function Page({ title, above = project.value?.name, actions, fill, children }: PageProps): JSX.Element {
  return (
    <>
      <header class="page-head">
        {isNarrow.value && typeof above === "object" && (
          <IconButton icon={ChevronLeft} label="Back" class="back" onClick={goBack} />
        )}
        {above && <span class="crumb clip">{above}</span>}
        <h1 class="clip">{title}</h1>
        <div class="actions">{actions}</div>
      </header>
      {fill ? children : <Content>{children}</Content>}
    </>
  );
}

export function Content({ children }: Children): JSX.Element {
  return (
    <Scroller label="Content">
      <div class="column">{children}</div>
    </Scroller>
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

export function Callout({ tone, icon: Icon = CircleAlert, action, actions, children }: CalloutProps): JSX.Element {
  const button = action && (
    <Button class="small" disabled={action.disabled} onClick={() => action.run()}>
      {action.label}
    </Button>
  );
  return (
    <div class={`callout ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div class="grow">{children}</div>
      {(button || actions) && <div class="actions">{button || actions}</div>}
    </div>
  );
}

type NoteProps = Pick<CalloutProps, "tone" | "icon"> & { text?: string | false | null; next?: NextStep | null };

/** A message in a callout, or nothing if there is none. */
export function Note({ text, next, ...callout }: NoteProps): JSX.Element | null {
  return text ? (
    <Callout {...callout}>
      <Message text={text} next={next} />
    </Callout>
  ) : null;
}

export function Problem({ error }: { error?: { message: string; next?: NextStep } | null }): JSX.Element {
  return <Note tone="bad" text={error?.message} next={error?.next} />;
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

function Clickable({ icon: Icon, label, onClick, children, ...rest }: ButtonProps & { title?: string }): JSX.Element {
  const [busy, setBusy] = useState(false);
  async function click({ currentTarget }: Event): Promise<void> {
    if (busy) return;
    setBusy(true);
    await Promise.resolve(onClick(currentTarget as HTMLElement)).finally(() => setBusy(false));
  }
  return (
    <button type="button" aria-label={label} aria-busy={busy} onClick={click} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function Button(props: ButtonProps): JSX.Element {
  return <Clickable {...props} class={`button ${props.class ?? ""}`} />;
}

export function IconButton(props: ButtonProps & { icon: LucideIcon; label: string }): JSX.Element {
  return <Clickable {...props} class={`icon-button ${props.class ?? ""}`} title={props.label} />;
}

type MoreProps = ButtonProps & { when: unknown; text?: string };

/** The button that lengthens a list. It is shown only `when` there is more. */
export function More({ when, text = "Show more", ...button }: MoreProps): JSX.Element | null {
  return when ? <Button {...button}>{text}</Button> : null;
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
        <a key={title} class="row" href={href} aria-current={current ? "page" : undefined}>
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
  const style = { "--hue": hueOf(name) };
  return <span class={`avatar ${square ? "square" : ""}`} style={style} data-letter={letter} aria-hidden="true" />;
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
