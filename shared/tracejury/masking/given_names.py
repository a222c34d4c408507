"""Common given names in Latin letters. They are asked for only where the words around a name say little."""

_NAMES = """
    aaron abdul abdullah abdulrahman abel abhishek abigail adaeze adam adebayo adel adele aditi aditya
    adrian adriana agnes agnieszka ahmad ahmed aidan aiden aiko aisha akira alan albert alberto alejandra
    alejandro alessandro alessia alex alexander alexandra alexis alfonso alfred ali alice alicia alina
    alison allison alma alvin alyssa amal amanda amara amelia amin amina amir amira amit amy ana anand
    ananya anastasia anders andre andrea andreas andrei andres andrew andrzej andy angela angelica angelo
    anika anil anita anjali ann anna anne annette annie annika anthony antoine anton antonio anya arash
    ariana arjun armando arnold arthur arturo arun asha ashley ashok astrid audrey ava ayesha ayumi barbara
    barry beatrice beatriz becky bella ben benjamin bernadette bernard beth bethany betty beverly bianca
    bilal billy bjorn blake bob bobby bonnie boris brad bradley brandon brenda brendan brett brian brianna
    bridget brittany brooke bruce bruno bryan caitlin caleb callum calvin cameron camila camille carl carla
    carlos carmen carol caroline carolyn carrie casey cassandra catherine cathy cecilia cedric celia chad
    charles charlie charlotte chen cheryl chiara chidi chioma chloe chris christina christine christophe
    christopher cindy claire clara clarence claudia clifford colin colleen connie connor conor constance
    cory courtney craig cristina curtis cynthia daisuke damian dan dana daniel daniela danielle danny daria
    darius darren darryl dave david debbie deborah debra declan deepa deepak denise dennis derek desmond
    diana diane diego dimitri dina divya dmitri dmitry dolores dominic dominique donald donna doris dorothy
    douglas duncan dustin dylan eddie edgar edith eduardo edward edwin eileen ekaterina elaine eleanor elena
    eli elias elijah elisa elise elizabeth ella ellen ellie elliot elsa emeka emil emilia emilio emily emma
    emmanuel enrique eric erica erik erika erin ernest ernesto esteban esther ethan eugene eva evelyn ewa
    ezra fabian fabio faisal farah farid fatima federico felicia felipe felix fernanda fernando finn fiona
    frances francesca francesco francis francisco francois frank fred frederick freya gabriel gabriela
    gabrielle gail gareth gary gaurav gavin gemma geoffrey george gerald geraldine gerard gilbert gillian
    gina giovanni giulia giuseppe gladys glenn gloria gordon grace graham greg gregory greta guillermo
    gustavo gwen hailey hakan hamid hamza hana hanna hannah hans harold harriet harry haruka haruto hasan
    hassan hazel heather hector heidi helen helena helga henri henrik henry herbert hilary hiroshi holly
    howard hugh hugo hussein ian ibrahim ida ignacio igor imani imran ines ingrid irene irina isaac isabel
    isabella isabelle isaiah isla ismail ivan jack jackie jacob jacqueline jacques jaime jake jamal james
    jamie jane janet janice jared jasmine jason javier jay jean jeanne jeff jeffrey jenna jennifer jenny
    jeremy jerome jerry jesse jessica jessie jill jim jimmy joan joanna joanne joao joe joel johan johann
    johanna johannes john johnny jon jonas jonathan jorge jose josef joseph josephine josh joshua josie
    joyce juan juanita judith judy julia julian juliana julie julio justin kai kamal kareem karen karim
    karina karl katarzyna kate katherine kathleen kathryn kathy katie katrina kavita kayla keiko keisha
    keith kelly ken kenji kenneth kerry kevin khadija khalid kieran kim kimberly kiran kirsten klaus kofi
    krishna kristen kristin kristina krzysztof kumar kurt kwame kyle lakshmi lara larry lars latoya laura
    lauren laurent lawrence layla leah lee leila lena leo leon leonard leonardo leslie lewis liam lilian
    lillian lily linda lindsay lindsey lisa liz lloyd lois lorena lorenzo loretta lori lorraine louis louise
    luca lucas lucia lucy luis luisa lukas luke lydia lynn maddie madeleine magdalena mahmoud malcolm malik
    mandy manuel manuela marc marcel marcelo marcia marco marcos marcus marek margaret margarita maria
    mariam mariana marianne marie marilyn marina mario marion marisa marissa marjorie mark marlene marta
    martha martin martina marvin mary maryam mateo mathieu matt matteo matthew matthias maureen maurice
    maxim maya meera megan meghan mehmet mei melanie melinda melissa melvin meredith mia michael michaela
    michele michelle miguel mikael mike mikhail mila miriam mitchell mohamed mohammad mohammed molly mona
    monica monique muhammad mustafa nadia nadine nancy naomi nasser natalia natalie natasha nathan nathaniel
    neha neil nelson ngozi niamh nicholas nick nicola nicolas nicole nigel nikhil nikita nikolai nils nina
    nisha noah nora norma norman nour oksana oleg olga oliver olivia omar oscar owen pablo padma paige
    pamela paola paolo pascal patrice patricia patrick paul paula pauline paulo pavel pedro peggy penelope
    pete peter petra phil philip philippe phillip phoebe phyllis pierre pilar piotr pooja pradeep prakash
    priscilla priya priyanka rachel rafael rahul raj rajesh ralph ramesh ramon randy rania raphael raquel
    rashid raul ravi raymond rebecca reginald renata rene renee reza rhonda ricardo richard rick ricky rita
    robert roberta roberto robin rodney rodrigo roger rohan rohit ron ronald rory rosa rosemary ross roxanne
    roy ruben russell ruth ryan sabine sabrina sachin sakura sally salma sam samantha samir samira samuel
    sandra sanjay sara sarah satoshi scott sean sebastian selena serena sergei sergio seth shane shannon
    sharon shaun shawn sheila shelley sherry shirley shreya silvia simon simone siobhan sneha sofia sonia
    sonya sophia sophie spencer stacy stefan stefano stella stephanie stephen steve steven stuart sunil
    sunita suresh susan susana suzanne sven svetlana sylvia takashi takeshi tamara tammy tanya tara tariq
    tatiana ted teresa terry tessa theo theodore theresa thomas tim timothy tina tobias toby todd tom tomas
    tomasz tommy tony tracy travis trevor troy tyler ursula usman valentina valeria valerie vanessa vera
    vernon veronica vicky victor victoria vijay vikram viktor vincent violet vivek vivian vladimir walter
    wanda wayne wei wendy wesley william willie wolfgang xavier ximena yan yasmin yolanda yosef youssef yuki
    yuko yuri yusuf yvette yvonne zachary zainab zara zeynep zoe zoltan
"""
GIVEN_NAMES = frozenset(_NAMES.split())
