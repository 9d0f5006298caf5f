import { defineConfig } from '@playwright/test';

import { lab } from './lab';

export default defineConfig({
  outputDir: '../../.tools/browser-results',
  reporter: 'list',
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: {
    baseURL: lab.url,
    actionTimeout: 45_000,
    viewport: { width: 1280, height: 900 },
    timezoneId: 'Asia/Tokyo',
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: lab.chromium,
      args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    },
  },
});
