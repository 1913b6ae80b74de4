# The keys that prices added to format 1. Never edit it: a new key gets a new file.
version: 1

prices:
  currency: EUR
  instanceTypes:
    m6i.xlarge: {perHour: 0.192}
    Standard_D8s_v5:
      perHour: 0.384
  default: {perCoreHour: 0.0316, perGiBHour: 0.0042, perGPUHour: 0.95}

nodePools:
  - {name: spot, price: {perHour: 0.07}}
  - {name: metal, price: {perCoreHour: 0.01, perGiBHour: 0}}
  - {name: other}
