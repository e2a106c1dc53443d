import { label } from '../format.js';
import type { Job } from './jobs.js';

export const jobTitle = ({ type }: Job): string => label(type);

export function JobResult(_: { job: Job }) {
  return null;
}
