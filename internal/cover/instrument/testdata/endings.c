// calls: dive 14, handle 1, die 1, blocked 1, leave 1, at_exit 2, split 1, main 1
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf back;
static pthread_barrier_t started;
static int steps;

static void dive(int depth, int how) {        //= 14
  if (depth > 0)                              //= 14 [10 4]
    dive(depth - 1, how);                     //= 10
  else if (how == 1)                          //= 4 [2 2]
    longjmp(back, 1);                         //= 2
  else if (how == 2)                          //= 2 [1 1]
    pthread_exit(0);                          //= 1
  else
    exit(0);                                  //= 1
  steps++;                                    //= 0
}

static void handle(int number) { steps++; }   //= 1
static void at_exit(void) { steps++; }        //= 2

static void die(void) {                       //= 1
  kill(getpid(), SIGKILL);                    //= 1
  steps++;                                    //= 0
}

static void *blocked(void *unused) {          //= 1
  pthread_barrier_wait(&started), pause();    //= 1
  return 0;                                   //= 0
}

static void *leave(void *unused) {            //= 1
  dive(2, 2);                                 //= 1
  return 0;                                   //= 0
}

static void split(void) {                     //= 1
  for (int i = 0; i < 4; i++) {               //= 5 [4 1]
    int child = fork();                       //= 4
    for (int j = 0; j < 100000; j++)          //= 800008 [800000 8]
      ++*(volatile int *)&steps;              //= 800000
    if (child)                                //= 8 [4 4]
      continue;                               //= 4
    if (i == 0)                               //= 4 [1 3]
      execlp("true", "true", (char *)0);      //= 1
    if (i == 1)                               //= 3 [1 2]
      die();                                  //= 1
    if (i == 2)                               //= 2 [1 1]
      _exit(0);                               //= 1
    exit(0);                                  //= 1
  }
  while (wait(0) > 0)                         //= 5 [4 1]
    steps++;                                  //= 4
}

int main(void) {                              //= 1
  pthread_t thread;
  atexit(at_exit);                            //= 1
  split();                                    //= 1
  signal(SIGUSR1, handle);                    //= 1
  raise(SIGUSR1);                             //= 1
  pthread_create(&thread, 0, leave, 0);       //= 1
  pthread_join(thread, 0);                    //= 1
  pthread_barrier_init(&started, 0, 2);       //= 1
  pthread_create(&thread, 0, blocked, 0);     //= 1
  pthread_barrier_wait(&started);             //= 1
  static int jumps;
  setjmp(back);                               //= 1
  if (jumps++ < 2)                            //= 3 [2 1]
    dive(3, 1);                               //= 2
  dive(2, 3);                                 //= 1
  return 1;                                   //= 0
}
