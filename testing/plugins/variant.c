// The C example, changed in the one way that VARIANT names, to test how a host loads plugins.
#include <nnsl/hal.h>
#include <string.h>

#define nnsl_driver_entry ExampleEntry  // NOLINT(readability-identifier-naming)
#include "plugins/example/c/example.c"  // NOLINT(bugprone-suspicious-include)
#undef nnsl_driver_entry

// What a later minor version may do to a struct.
static struct {
  NnslDriver known;
  char later_fields[64];
} driver;
static struct {
  NnslDeviceInfo known;
  char later_fields[64];
} info;

static bool Is(const char* variant) { return strcmp(VARIANT, variant) == 0; }

static const NnslDeviceInfo* DescribeVariant(NnslDevice* device) {
  (void)device;
  return &info.known;
}

static NnslResult ListVariantDevices(const NnslDriver* table, NnslDevice* const** devices,
                                     uint32_t* count, NnslMessage* message) {
  if (Is("no_hardware")) {
    return Fail(ANEURALNETWORKS_UNAVAILABLE_DEVICE, "the board is not plugged in", message);
  }
  const NnslResult result = ListDevices(table, devices, count, message);
  info.known = *Describe(**devices);
  info.known.name = Is("repeated_name") ? "nnapi-reference" : "test-" VARIANT;
  if (Is("newer_minor")) {
    info.known.size = sizeof info;
    memset(info.later_fields, 0xff, sizeof info.later_fields);
  }
  return result;
}

const NnslDriver* nnsl_driver_entry(const NnslHost* host) {
  if (Is("declining")) return NULL;
  driver.known = *ExampleEntry(host);
  driver.known.list_devices = ListVariantDevices;
  driver.known.describe = DescribeVariant;
  if (Is("newer_minor")) {
    driver.known.size = sizeof driver;
    driver.known.hal_version.minor += 1;
    memset(driver.later_fields, 0xff, sizeof driver.later_fields);
  }
  if (Is("newer_major")) {
    // Only the size and the version keep their meaning, so a host that reads on would crash.
    memset(&driver, 0xff, sizeof driver);
    driver.known.size = sizeof driver;
    driver.known.hal_version = (NnslVersion){NNSL_HAL_MAJOR + 1, 0};
  }
  return &driver.known;
}
