import type { ComponentChildren, ComponentProps } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../lib/errors.js';
import { ApiError } from '../api/client.js';
import { notify } from './notices.js';

type Children = { children?: ComponentChildren };
type Kind = 'primary' | 'secondary' | 'danger' | 'plain';

/** A form's values by name. */
export interface Values {
  /** Trimmed; empty if nothing was given. */
  text(name: string): string;
  exact(name: string): string;
  file(name: string): File;
  optional(name: string): string | undefined;
  number(name: string): number | undefined;
  checked(name: string): boolean;
  all(name: string): string[];
  /** The lines that are not empty. */
  lines(name: string): string[];
  /** What stands between spaces, commas or semicolons. */
  words(name: string): string[];
}

export function valuesOf(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const exact = (name: string) => String(data.get(name) ?? '');
  const text = (name: string) => exact(name).trim();
  return {
    text,
    exact,
    file: (name) => data.get(name) as File,
    optional: (name) => text(name) || undefined,
    number: (name) => (text(name) ? Number(text(name)) : undefined),
    checked: (name) => data.has(name),
    words: (name) => text(name).match(/[^\s,;]+/g) ?? [],
    all: (name) => data.getAll(name).map(String),
    lines: (name) =>
      text(name)
        .split(/\s*\n\s*/)
        .filter(Boolean),
  };
}

/** The handler of a form that only changes the address. */
export const submitting = (use: (values: Values) => void) => (event: Event) => {
  event.preventDefault();
  use(valuesOf(event.currentTarget as HTMLFormElement));
};

interface FormProps extends Children {
  submit: string;
  run(values: Values): unknown;
  kind?: Kind;
  onCancel?(): void;
}

/** Runs an action once at a time. A failure is shown in place, keeps what was typed, and points to its field. */
export function Form({ submit, run, kind = 'primary', onCancel, children }: FormProps) {
  const [{ isBusy, error }, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  async function onSubmit(event: Event) {
    event.preventDefault();
    event.stopPropagation();
    if (isBusy) return;
    const form = event.currentTarget as HTMLFormElement;
    setState({ isBusy: true });
    try {
      await run(valuesOf(form));
      setState({});
    } catch (failure) {
      setState({ error: messageOf(failure) });
      const field = failure instanceof ApiError && form.elements.namedItem(failure.field ?? '');
      if (field instanceof HTMLElement) field.focus();
    }
  }
  return (
    <form class="form" onSubmit={onSubmit}>
      {children}
      {error && (
        <p class="callout bad" role="alert">
          {error}
        </p>
      )}
      <div class="actions">
        <button type="submit" class={kind} aria-disabled={isBusy}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

interface Labelled {
  label: string;
  name: string;
  hint?: ComponentChildren;
}

type Ids = { id: string; 'aria-describedby'?: string };

function Labelling({ label, hint, children }: Omit<Labelled, 'name'> & { children(ids: Ids): ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export const Field = ({ label, hint, ...input }: Labelled & ComponentProps<'input'>) => (
  <Labelling label={label} hint={hint}>
    {(ids) => <input autocomplete="off" {...ids} {...input} />}
  </Labelling>
);

export const TextArea = ({ label, hint, ...input }: Labelled & ComponentProps<'textarea'>) => (
  <Labelling label={label} hint={hint}>
    {(ids) => <textarea rows={3} {...ids} {...input} />}
  </Labelling>
);

interface SelectProps extends Labelled {
  /** Each value with its text. */
  options: Record<string, string>;
  initial?: string;
  onPick?(value: string): void;
}

export function Select({ label, hint, name, options, initial, onPick }: SelectProps) {
  const [value, setValue] = useState(initial ?? Object.keys(options)[0]);
  function pick(picked: string) {
    setValue(picked);
    onPick?.(picked);
  }
  return (
    <Labelling label={label} hint={hint}>
      {(ids) => (
        <select {...ids} name={name} value={value} onChange={(event) => pick(event.currentTarget.value)}>
          {Object.entries(options).map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Labelling>
  );
}

export const Check = ({ label, hint, ...input }: Labelled & ComponentProps<'input'>) => (
  <label class="check">
    <input {...({ type: 'checkbox', ...input } as ComponentProps<'input'>)} />
    <span>
      {label}
      {hint && <small>{hint}</small>}
    </span>
  </label>
);

interface ButtonProps extends Children {
  kind?: Kind;
  /** The name for a screen reader, where the text alone does not say what is acted on. */
  label?: string;
}

/** A button that runs an action once at a time, and tells if it fails. */
export function Action({ run, kind, label, children }: ButtonProps & { run(): unknown }) {
  const [isBusy, setBusy] = useState(false);
  async function onClick() {
    if (isBusy) return;
    setBusy(true);
    try {
      await run();
    } catch (error) {
      notify(messageOf(error), true);
    }
    setBusy(false);
  }
  return (
    <button type="button" class={kind} aria-label={label} aria-disabled={isBusy} onClick={onClick}>
      {children}
    </button>
  );
}

export function Dialog({ title, onClose, children }: Children & { title: string; onClose(): void }) {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    // Closing, unlike removing, gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);
  return (
    <dialog ref={element} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

interface AskProps extends ButtonProps, Pick<FormProps, 'run'> {
  button: string;
  title: string;
  /** Default: the button's text. */
  submit?: string;
  isDestructive?: boolean;
}

/** A button that opens a form in a dialog. */
export function Ask({ button, title, submit = button, kind, label, isDestructive, run, children }: AskProps) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  async function runAndClose(values: Values) {
    await run(values);
    close();
  }
  return (
    <>
      <button type="button" class={kind} aria-label={label} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {button}
      </button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          <Form submit={submit} kind={isDestructive ? 'danger' : 'primary'} run={runAndClose} onCancel={close}>
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}

/** The form of a question that lives in the address. Its field follows the address, and keeps the focus. */
export function SearchBar(props: { label: string; submit: string; value?: string; onAsk(value?: string): void }) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = props.value ?? '';
  }, [props.value]);
  return (
    <search>
      <form class="search-bar" onSubmit={submitting((form) => props.onAsk(form.optional('q')))}>
        <input
          type="search"
          name="q"
          aria-label={props.label}
          placeholder={props.label}
          autocapitalize="none"
          ref={field}
        />
        <button type="submit" class="primary">
          {props.submit}
        </button>
      </form>
    </search>
  );
}
