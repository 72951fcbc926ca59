int forgotten(void* record) {
  return 1;
}
