/* cnum for C. A function that returns int gives 0 for success; after a failure, cnum_error() says why. */
#ifndef CNUM_C_H
#define CNUM_C_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct cnum_machine cnum_machine;

/* Row by row with no gaps, and the channels of a pixel together, as in a continuous cv::Mat of CV_32F. */
typedef struct {
  float* cells;
  int height, width, channels;
} cnum_image;

typedef struct {
  const char* name; /* Of a gene of the standard library or of an earlier script. If NULL, the next four say it. */
  double z;
  int side;               /* Of both templates; odd. */
  const double* feedback; /* A, row by row; NULL is 0. */
  const double* control;  /* B, likewise. */
  double time;            /* 0 is the gene's own, or until it settles. */
  double dt;              /* 0 is the gene's own, or else a stable one. */
  const char* options;    /* NULL, or as in CDO: "boundary=periodic". */
} cnum_gene;

/* Called at the start and after each step. To return other than 0 ends the run, as a failure. */
typedef int (*cnum_step_callback)(double time, const cnum_image* state, const cnum_image* output, void* user);

/* Of this thread's last failure. */
const char* cnum_error(void);

/* NULL is the default back end. Returns NULL on failure. */
cnum_machine* cnum_create(const char* backend);
/* Likewise, on that GPU, counted from 0. A GPU that is not there fails the first call that computes. */
cnum_machine* cnum_create_on_device(const char* backend, int device);
void cnum_release(cnum_machine* machine);

int cnum_run(cnum_machine* machine, const char* script);
int cnum_set_number(cnum_machine* machine, const char* name, double number);
int cnum_get_number(cnum_machine* machine, const char* name, double* number);
int cnum_set_image(cnum_machine* machine, const char* name, const cnum_image* image);
/* Where `cells` is NULL this gives the sides alone; otherwise they must be the register's. */
int cnum_get_image(cnum_machine* machine, const char* name, cnum_image* image);

/* Takes `state` from X0 to x at the end, and fills `output`, of the same shape, with y. `callback` may be NULL. */
int cnum_run_gene(cnum_machine* machine, const cnum_gene* gene, const cnum_image* input, cnum_image* state,
                  cnum_image* output, cnum_step_callback callback, void* user);

/* Makes each cell +1 if it is above the threshold, and else -1. */
void cnum_bipolar_threshold(cnum_image* image, float threshold);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
