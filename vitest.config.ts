import { defineConfig } from 'vitest/config';

const project = (name: string, include: string[], more = {}) => ({
  test: { name, include, testTimeout: 120_000, hookTimeout: 180_000, ...more },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project('unit', ['test/unit/**/*.test.ts']),
      project('conformance', ['test/conformance/**/*.test.ts']),
      project('browser', ['test/browser/**/*.test.ts'], { fileParallelism: false }),
    ],
  },
});
