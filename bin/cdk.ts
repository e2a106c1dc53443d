export { Access, type AccessProps } from '../lib/stacks/access.js';
export { Alarms, type AlarmsProps } from '../lib/stacks/alarms.js';
export { Institution } from '../lib/stacks/institution.js';
export { Jobs } from '../lib/stacks/jobs.js';
export type { Foundation } from '../lib/stacks/runtime.js';
export { Search } from '../lib/stacks/search.js';
export { checkSettings, readSettings, type Settings, type SettingsInput } from '../lib/stacks/settings.js';
export { SignIn } from '../lib/stacks/sign-in.js';
export { Storage } from '../lib/stacks/storage.js';
