import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { FondsError } from '../lib/errors.js';
import { Institution } from '../lib/stacks/institution.js';
import { readSettings } from '../lib/stacks/settings.js';

const app = new App();
const given = String(app.node.tryGetContext('institution') ?? 'example');
try {
  new Institution(app, readSettings(/\.json$/i.test(given) ? given : `institutions/${given}.json`));
} catch (error) {
  if (!(error instanceof FondsError)) throw error;
  console.error(`error: ${error.message}`);
  process.exit(1);
}
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
app.synth();
