import { useEffect, useState } from 'preact/hooks';

interface Notice {
  text: string;
  isError: boolean;
}

let show: ((notice: Notice) => void) | undefined;

/** Tells the outcome of an action. An error stays until it is dismissed. */
export const notify = (text: string, isError = false): void => show?.({ text, isError });

export function Notices() {
  const [notice, setNotice] = useState<Notice>();
  show = setNotice;
  useEffect(() => {
    if (!notice || notice.isError) return;
    const timer = setTimeout(setNotice, 6000, undefined);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class="notices" role="status">
      {notice && (
        <p class={notice.isError ? 'notice bad' : 'notice'}>
          {notice.text}
          <button type="button" class="plain" aria-label="Dismiss" onClick={() => setNotice(undefined)}>
            ×
          </button>
        </p>
      )}
    </div>
  );
}
