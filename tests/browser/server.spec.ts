import { expect, lab, test } from './preview';

test('the preview says that it is not Grafana', async ({ preview, page }) => {
  await preview.open();
  await expect(page.getByText('This is not Grafana.')).toBeVisible();
});

test('the preview refuses other sites', async ({ request }) => {
  expect((await request.get('/')).status()).toBe(200);
  for (const headers of [{ Host: 'other.invalid:80' }, { Origin: 'http://other.invalid' }]) {
    expect((await request.get('/', { headers })).status()).toBe(403);
  }
});

test('the preview saves no address outside its lab', async ({ request }) => {
  // The preview's own port is as foreign to the lab as any.
  const foreign = new URL(lab.url).host;
  for (const change of [
    { host: [lab.login.host, foreign] },
    { jump: foreign },
    { elasticsearch: { url: lab.url } },
    { influx: lab.url },
  ]) {
    const data = { jsonData: { clusters: [{ ...lab.login, ...change }] } };
    const response = await request.put('/api/datasources/uid/refused', { data });
    expect((await response.json()).message).toContain('reaches only its lab');
  }
  expect((await request.get('/api/datasources/uid/refused')).status()).toBe(404);
});
