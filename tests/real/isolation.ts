// However vitest was started, no real client runs where it could reach a host.
import os from 'node:os'

if (Object.keys(os.networkInterfaces()).join() !== 'lo' || !process.env.REAL_CLIENTS)
  throw new Error('These tests need a network of loopback alone. Start them with: npm run test:real')
