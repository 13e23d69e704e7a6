/* A stand-in for libnvidia-ml.so.1: an H200 at its power cap, with the readings of h200_telemetry.csv.
   Its energy counter follows the clock, and moves every 100 ms as the real one does. */
#include <time.h>

struct process { unsigned pid; unsigned long long bytes; unsigned gpu_instance, compute_instance; };

/* Card 1 has no energy counter, as before Volta. Card 2 does not exist. */
int nvmlInitWithFlags(unsigned flags) { return 0; }
const char *nvmlErrorString(int code) { return "error"; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *card) { *card = index + 1; return index > 1 ? 2 : 0; }
int nvmlDeviceGetPowerUsage(long card, unsigned *mw) { *mw = 700000; return 0; }
int nvmlDeviceGetClockInfo(long card, int kind, unsigned *mhz) { *mhz = kind == 1 ? 1290 : 0; return 0; }
int nvmlDeviceGetTemperature(long card, int sensor, unsigned *celsius) { *celsius = 63; return 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(long card, unsigned long long *bits) { *bits = 4; return 0; }

int nvmlDeviceGetMemoryInfo(long card, unsigned long long *bytes) {
    bytes[0] = 150754820096ULL, bytes[2] = 3ULL << 30, bytes[1] = bytes[0] - bytes[2];
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(long card, unsigned long long *mj) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *mj = (now.tv_sec * 10ULL + now.tv_nsec / 100000000) * 70000;
    return card == 2 ? 3 : 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(long card, unsigned *count, struct process *list) {
    int room = list && *count >= 2;
    *count = 2;
    for (int at = 0; room && at < 2; at++) list[at] = (struct process){4000000 + at, 1 << 30};
    return room ? 0 : 7;
}
