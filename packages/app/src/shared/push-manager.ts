/** The browser's subscription for this VAPID key, which it makes if there is none. Only its endpoint is ever read. */
export async function endpointFor({ pushManager }: ServiceWorkerRegistration, publicKey: string): Promise<string> {
  const applicationServerKey = Uint8Array.from(publicKey.match(/../g) ?? [], (digits) => Number.parseInt(digits, 16));
  const known = await pushManager.getSubscription();
  const knownKey = new Uint8Array(known?.options.applicationServerKey ?? new ArrayBuffer(0));
  if (known && knownKey.join() === applicationServerKey.join()) return known.endpoint;
  // A subscription can outlast the storage that held its key.
  await known?.unsubscribe();
  return (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).endpoint;
}
