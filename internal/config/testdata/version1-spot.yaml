# The key that spot prices added to format 1. Never edit it: a new key gets a new file.
version: 1

prices:
  instanceTypes:
    m6i.xlarge: {perHour: 0.192, spotPerHour: 0.08}
  default: {perCoreHour: 0.03, perGiBHour: 0.004, spotPerHour: 0.05}

nodePools:
  - {name: batch, price: {spotPerHour: 0.07}}
