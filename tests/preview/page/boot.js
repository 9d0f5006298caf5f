/* global window */
// Grafana's libraries read these as they load.
window.grafanaBootData = { settings: { featureToggles: {} }, user: { timezone: 'browser' }, navTree: [] };
window.__grafana_public_path__ = 'public/';
window.process = { env: {} };
