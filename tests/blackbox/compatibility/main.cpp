#include "harness/cases.h"

int main(int argc, char** argv) { return blackbox::run_cases(argc, argv); }
