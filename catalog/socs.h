/* From a phone or a chip to its GPU. */
#ifndef CB_CATALOG_SOCS_H
#define CB_CATALOG_SOCS_H

#include "base/arena.h"
#include "catalog/descriptor.h"

/* Whether the chip, or a phone that has it, goes by this name: "sm8650", "Pixel 8", "shiba". */
bool cb_soc_has_name(const cb_soc *soc, const char *name);
/* Leaves NULL for an unknown name. Fails for a model that is sold with two GPUs. */
bool cb_find_soc(const cb_catalog *catalog, const char *name, const cb_soc **soc, cb_diag *diag);
/* The GPU of the chip, else that of the phone in the build fingerprint; else "". Each may be NULL.
 */
const char *cb_gpu_of_build(const cb_catalog *catalog, const char *soc_model,
                            const char *fingerprint);
/* The constant that a GPU's name states, such as the 7 cores of "Mali-G715 MC7". */
bool cb_constant_in_name(const cb_catalog *catalog, const char *gpu_name, cb_constant_value *out);
/* Adds that constant, unless there is one of its name. A lack of memory shows in the arena.
 */
void cb_gpu_info_add_gpu_constant(cb_gpu_info *gpu_info, const cb_catalog *catalog,
                                  const char *gpu_name, cb_arena *arena);

#endif
