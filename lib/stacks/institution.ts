import { Fn, Stack, Tags } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { Access } from './access.js';
import { Alarms } from './alarms.js';
import { Jobs } from './jobs.js';
import { Search } from './search.js';
import { checkSettings, type SettingsInput } from './settings.js';
import { SignIn } from './sign-in.js';
import { Storage } from './storage.js';

class FondsStack extends Stack {
  /** Chosen at deployment, so that synthesis need not ask an account. */
  override get availabilityZones(): string[] {
    return [0, 1].map((index) => Fn.select(index, Fn.getAzs()));
  }
}

/** One institution's deployment, as four stacks. Several fit in one account. */
export class Institution {
  readonly storage: Storage;
  readonly signIn: SignIn;
  readonly search: Search;
  readonly jobs: Jobs;
  readonly access: Access;
  readonly alarms: Alarms;

  constructor(scope: Construct, given: SettingsInput) {
    const settings = checkSettings(given);
    const { name, account, region } = settings;
    const [storage, search, jobs, access] = ['storage', 'search', 'jobs', 'access'].map((part) => {
      const stack = new FondsStack(scope, `fonds-${name}-${part}`, { env: { account, region } });
      Tags.of(stack).add('fonds:institution', name);
      return stack;
    }) as [Stack, Stack, Stack, Stack];
    this.storage = new Storage(storage, 'Storage', settings);
    this.signIn = new SignIn(storage, 'SignIn', settings);
    this.search = new Search(search, 'Search', settings);
    const foundation = { settings, storage: this.storage, search: this.search };
    this.jobs = new Jobs(jobs, 'Jobs', foundation);
    this.access = new Access(access, 'Access', { ...foundation, signIn: this.signIn });
    this.alarms = new Alarms(access, 'Alarms', { ...foundation, jobs: this.jobs, access: this.access });
  }
}
