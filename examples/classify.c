// Draws a 1, and asks the demo's model, digits.tflite, which digit it is.
//   cc classify.c $(pkg-config --cflags --libs nnsl-session) -Wl,-rpath,PREFIX/lib
#include <nnsl/session.h>
#include <stdio.h>

static int Classify(NnslSession* session, const char* path) {
  if (nnsl_session_load_file(session, path) || nnsl_session_prepare(session)) return 1;
  const NnslTensorInfo* input = nnsl_session_input(session, 0);
  float* picture = (float*)input->data;
  for (size_t i = 0; i < input->length / sizeof(float); ++i) {
    const size_t column = i % input->shape[2];
    picture[i] = column == 3 || column == 4 ? -1 : 1;
  }

  if (nnsl_session_run(session)) return 1;

  const NnslTensorInfo* output = nnsl_session_output(session, 0);
  const float* scores = (const float*)output->data;
  size_t best = 0;
  for (size_t digit = 1; digit < output->length / sizeof(float); ++digit) {
    if (scores[digit] > scores[best]) best = digit;
  }
  printf("This is a %zu.\n", best);
  return 0;
}

int main(int argc, char** argv) {
  NnslSession* session = NULL;
  if (argc != 2 || nnsl_session_create(&session)) {
    fputs("usage: classify digits.tflite\n", stderr);
    return 2;
  }
  const int failed = Classify(session, argv[1]);
  if (failed) fprintf(stderr, "%s\n", nnsl_session_last_error(session));
  nnsl_session_close(session);
  return failed;
}
