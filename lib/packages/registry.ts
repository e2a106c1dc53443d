import type { Registry } from '../archive/registry.js';

export const packagesRegistry: Partial<Registry> = {
  jobTypes: {
    'ingest-package': async () => (await import('./ingest-job.js')).packageIngestJob,
    'roll-back-package': async () => (await import('./rollback.js')).rollbackJob,
    'correct-package': async () => (await import('./versions.js')).versionJob,
    'validate-package': async () => (await import('./validation/job.js')).validationJob,
    sip: async () => (await import('./sip-job.js')).sipJob,
    dip: async () => (await import('./dip-job.js')).dipJob,
    audit: async () => (await import('../fixity/audit.js')).auditJob,
  },
  intakes: [async () => (await import('./intake.js')).packageIntake],
  chores: [async (archive) => (await import('../fixity/schedule.js')).scheduleAudits(archive)],
  onPurge: [
    async (...given) => (await import('./clearing.js')).clearPackage(...given),
    async (...given) => (await import('../fixity/checks.js')).forgetContainer(...given),
  ],
  onRebuild: [
    async (archive) => (await import('./records.js')).restorePackages(archive),
    async (archive) => (await import('../fixity/checks.js')).restoreChecks(archive),
  ],
};
