import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Action } from './forms.js';
import { notify } from './notices.js';

type Children = { children?: ComponentChildren };

/** Names the browser's tab. */
export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Fonds`;
  }, [title]);
}

/** The heading of a page, with what can be done to its subject. */
export function Heading({ title, lead, children }: Children & { title: string; lead?: ComponentChildren }) {
  useTitle(title);
  return (
    <header class="heading">
      <div>
        <h1 dir="auto">{title}</h1>
        {lead && <p class="lead">{lead}</p>}
      </div>
      {children && <div class="actions">{children}</div>}
    </header>
  );
}

interface SectionProps extends Children {
  title: string;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
}

export const Section = ({ title, lead, actions, children }: SectionProps) => (
  <section class="section">
    <header class="heading">
      <div>
        <h2 dir="auto">{title}</h2>
        {lead && <p class="lead">{lead}</p>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </section>
);

export interface Tab {
  href: string;
  text: string;
  isCurrent: boolean;
}

export function Tabs({ label, tabs, kind = 'tabs' }: { label: string; tabs: Tab[]; kind?: 'tabs' | 'switch' }) {
  return (
    <nav class={kind} aria-label={label}>
      {tabs.map(({ href, text, isCurrent }) => (
        <a key={text} href={href} aria-current={isCurrent ? 'page' : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** Named values. Those that are missing are left out. */
export const Facts = ({
  of,
  kind = 'facts',
}: {
  of: Record<string, ComponentChildren>;
  kind?: 'facts' | 'figures';
}) => (
  <dl class={kind}>
    {Object.entries(of).map(
      ([name, value]) =>
        (value || value === 0) && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

export const Badge = ({ tone = 'plain', children }: Children & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

/** Text to take elsewhere, such as a command or a citation. */
export function Copyable({ text, what }: { text: string; what: string }) {
  const shown = useRef<HTMLElement>(null);
  async function copy() {
    // Browsers offer no clipboard to a page served over plain HTTP.
    getSelection()?.selectAllChildren(shown.current as Node);
    await navigator.clipboard?.writeText(text);
    notify(navigator.clipboard ? `The ${what} is copied.` : `The ${what} is selected. Copy it with your keyboard.`);
  }
  return (
    <div class="copyable">
      <code ref={shown}>{text}</code>
      <Action run={copy} label={`Copy the ${what}`}>
        Copy
      </Action>
    </div>
  );
}
