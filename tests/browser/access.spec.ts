import { expect, lab, test } from './preview';

const query = {
  format: 'timeseries',
  metrics: ['sum(cpus)'],
  groupBy: ['user'],
  filters: [{ key: 'state', values: ['RUNNING'] }],
};
const controls = 'input:enabled, textarea:enabled, button:enabled, [tabindex="0"]';

for (const tab of ['Query', 'Variable', 'Annotation', 'Settings']) {
  test(`every control of the ${tab} tab has a name, fits in 700 pixels, and is reached by Tab`, async ({
    preview,
    page,
  }) => {
    await page.setViewportSize({ width: 700, height: 900 });
    await preview.open({ tab, query });
    if (tab === 'Settings') {
      for (const fold of await preview.editor.locator('button[aria-expanded]').all()) {
        await fold.press('Enter');
        await expect(fold).toHaveAttribute('aria-expanded', 'true');
      }
    } else {
      await expect(preview.answer.locator('canvas, [role=table]').first()).toBeVisible();
    }

    const all = await preview.editor.locator(controls).all();
    expect(all.length).toBeGreaterThan(3);
    await all[0].focus();
    for (const control of all) {
      await expect(control).toBeFocused();
      await expect(control).toHaveAccessibleName(/\w/);
      await page.keyboard.press('Tab');
    }
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(700);
  });
}

test('a query is built with the keyboard alone', async ({ preview, page }) => {
  await preview.open();
  await expect(preview.editor.getByText('jobs', { exact: true })).toBeVisible();
  await preview.field('Dataset').focus();
  for (const text of ['', '', `${lab.jobs.train} ${lab.jobs.mpi}`, 'sum(gpus', 'nam']) {
    if (text) {
      await page.keyboard.type(text);
      await page.keyboard.press('Enter');
    }
    await page.keyboard.press('Tab');
  }
  await preview.expectRows([
    ['mpi', '0'],
    ['train', '2'],
  ]);
});
