import { useState } from 'preact/hooks';

/** The ids that a user has ticked. They outlast paging and new searches. */
export function usePicking() {
  const [picked, setPicked] = useState<string[]>([]);
  const toggle = (id: string) =>
    setPicked(picked.includes(id) ? picked.filter((each) => each !== id) : [...picked, id]);
  return { picked, toggle };
}

export type Picking = ReturnType<typeof usePicking>;
