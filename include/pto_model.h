/* The PTO reference model as a C library (libpto_cosim). Values are encoded as in docs/ports.md.
 *
 * A function that returns int returns 0 on success, or -1 with a message in pto_error(). An ISA
 * fault is an outcome, not an error. Models are independent, and a model is not thread-safe.
 * Results do not depend on the caller's floating-point environment, and no call changes it. */
#ifndef PTO_MODEL_H
#define PTO_MODEL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pto_model pto_model;

/* Permissions, which may be combined. */
enum { PTO_READ = 1, PTO_WRITE = 2 };
/* The values of cmd_kind_i, and a reset of the core that keeps memory. */
enum { PTO_INSTRUCTION, PTO_GPR_WRITE, PTO_RELEASE, PTO_ABORT, PTO_RESET };

/* The expected values of the ret_*_o ports. A wide value has its low word first. */
typedef struct {
    uint32_t outcome;
    uint32_t address[2]; /* for outcomes 5 and 6 */
    uint32_t commit;
    uint32_t flags;
    uint32_t block;
    uint32_t dest[2][4]; /* an empty slot is zero */
    uint32_t form;       /* form and fields are valid for PTO_INSTRUCTION */
    uint32_t fields;
} pto_retire;

/* Returns a new model in its reset state, with no memory mapped and no optional unit. */
pto_model *pto_new(void);

/* Like pto_new, for a design with `version` 1 or 2 of the port contract and the TOML file at
 * `config_path`, which may be null. Returns null on an error. */
pto_model *pto_new_configured(int version, const char *config_path);

/* Frees a model. Null is allowed. */
void pto_free(pto_model *model);

/* Sets the permission of `size` bytes from `base`. Memory that was never written is zero. */
int pto_map(pto_model *model, uint64_t base, uint64_t size, int permission);

/* Writes the bytes of *data that `mask` selects, then reads all eight into *data, regardless of
 * permission. They are little-endian, at any address. A mask of 0 only reads. */
int pto_memory(pto_model *model, uint64_t address, uint8_t mask, uint64_t *data);

/* Executes a command, given as cmd_kind_i, cmd_arg_i and cmd_data_i. */
int pto_step(pto_model *model, int kind, int arg, uint64_t data, pto_retire *retire);

/* Returns bits 383:256 of ret_dest_o for the latest pto_step. Only a matrix block sets them. */
int pto_third_dest(pto_model *model, uint32_t descriptor[4]);

/* Returns the descriptor of `tile`, encoded as peek_tile_i, and the eight bytes of `pe` at
 * `offset`. Compare only the bits that are set in *defined. With no such tile, all are zero. */
int pto_peek(pto_model *model, int tile, int pe, int offset, uint32_t descriptor[4], uint64_t *data,
             uint64_t *defined);

/* The passive checker (docs/passive.md) compares the transfers at a design's ports with the model.
 * Report a reset first. Within a cycle, report the command before the tile writes and the requests,
 * and the retirement last.
 *
 * Each pto_check_* function returns 0, or 1 for a mismatch, or -1 for invalid input. The first
 * failure is permanent: every later call returns it again. The design has passed only when
 * pto_check_finish returns 0. */
typedef struct pto_checker pto_checker;

/* The optional ports that the design has or lacks, which may be combined. */
enum { PTO_DECODED = 1, PTO_NO_TAP = 2, PTO_NO_FAULT_ADDRESS = 4, PTO_NO_DESCRIPTORS = 8 };

/* One PE's lane of the tw_*_o ports. Each array has the bytes of its port, lowest first. */
typedef struct {
    uint8_t pe, tag, dest;
    uint32_t offset;
    const uint8_t *mask, *data;
} pto_tile_write;

/* One PE's lane of the mem_req_*_o ports. */
typedef struct {
    uint8_t pe, tag, op, order;
    uint32_t len; /* for a probe */
    uint64_t addr;
    const uint8_t *strb, *data; /* for a write */
    const uint8_t *cmp;         /* null, unless mem_req_cas_o is high */
} pto_request;

/* Returns a new checker, or null on an error. `config_path` is the design's TOML file, or null.
 * A mismatch is written as a vector file to `dump_path`, or if that is null to pto-mismatch.csv. */
pto_checker *pto_checker_new(int version, int beat_bytes, int ports, const char *config_path,
                             const char *dump_path);

/* Frees a checker. Null is allowed. */
void pto_checker_free(pto_checker *checker);

/* Reports the end of a reset, in which unit_disable_i was `disabled_units`. */
int pto_check_reset(pto_checker *checker, uint64_t cycle, int disabled_units);

/* Report an accepted command, a tile write, an accepted request, and a response of one beat. */
int pto_check_command(pto_checker *checker, uint64_t cycle, uint8_t tag, int kind, int arg, uint64_t data);
int pto_check_tile_write(pto_checker *checker, uint64_t cycle, const pto_tile_write *write);
int pto_check_request(pto_checker *checker, uint64_t cycle, const pto_request *request);
int pto_check_response(pto_checker *checker, uint64_t cycle, int pe, const uint8_t *data);

/* Reports a retirement, in the first cycle in which it is offered. `third_dest` may be null. */
int pto_check_retirement(pto_checker *checker, uint64_t cycle, uint8_t tag, const pto_retire *retire,
                         const uint32_t third_dest[4]);

/* Reports any event as one record of the log format, whose values may have X and Z bits. */
int pto_check_record(pto_checker *checker, const char *record);

/* Ends the trace. It fails if a command has not retired, or if there was no command. */
int pto_check_finish(pto_checker *checker, uint64_t cycle);

/* After a pass, returns what was compared and which checks were weakened. */
const char *pto_checker_summary(const pto_checker *checker);

/* Returns the message of this thread's latest error. It is valid until the thread's next error. */
const char *pto_error(void);

#ifdef __cplusplus
}
#endif

#endif
